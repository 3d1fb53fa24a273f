/** A kind that templates may make. */
export interface AllowedResource {
  /** Empty for the core group. */
  group: string;
  kind: string;
  /** What RBAC calls it. */
  plural: string;
}

/** The administrator's choices for every WorkerResourceTemplate. */
export interface TemplateSettings {
  allowed: AllowedResource[];
  /** For metrics systems that drop `temporal_` from label names. */
  stripMetricPrefix: boolean;
}

export const DEFAULT_ALLOWED_RESOURCES = 'HorizontalPodAutoscaler.autoscaling';

/** `ALLOWED_KINDS` of Temporal's Go controller names no groups. */
const WELL_KNOWN = [
  'HorizontalPodAutoscaler.autoscaling',
  'VerticalPodAutoscaler.autoscaling.k8s.io',
  'PodDisruptionBudget.policy',
  'WatermarkPodAutoscaler.datadoghq.com',
  'ScaledObject.keda.sh',
  'TriggerAuthentication.keda.sh',
  'MachineDeployment.cluster.x-k8s.io',
  'PodMonitor.monitoring.coreos.com',
  'ServiceMonitor.monitoring.coreos.com',
  'NetworkPolicy.networking.k8s.io',
  'ConfigMap.core',
  'Service.core',
];

const ENTRY = /^([A-Z][A-Za-z0-9]*)\.([a-z0-9](?:[-a-z0-9.]*[a-z0-9])?)(?:=([a-z][-a-z0-9]*))?$/;

/** Reads a comma-separated list of `Kind.group` or `Kind.group=plural`. */
export function parseAllowedResources(text: string): AllowedResource[] {
  const entries = text.split(',').flatMap((entry) => entry.trim() || []);
  const resources = entries.map((entry) => {
    const known = WELL_KNOWN.find((name) => name.toLowerCase().startsWith(`${entry.toLowerCase()}.`));
    const [, kind, group, plural] = ENTRY.exec(entry.includes('.') ? entry : (known ?? '')) ?? [];
    if (!kind || !group)
      throw new Error(`Write ${JSON.stringify(entry)} as Kind.group, such as ScaledObject.keda.sh or Secret.core.`);
    return { group: group === 'core' ? '' : group, kind, plural: plural ?? usualPlural(kind) };
  });
  return [...new Map(resources.map((resource) => [nameOfKind(resource), resource])).values()];
}

function usualPlural(kind: string): string {
  const singular = kind.toLowerCase();
  if (/[^aeiou]y$/.test(singular)) return `${singular.slice(0, -1)}ies`;
  return /(s|x|ch|sh)$/.test(singular) ? `${singular}es` : `${singular}s`;
}

export function nameOfKind({ group, kind }: Pick<AllowedResource, 'group' | 'kind'>): string {
  return `${kind}.${group || 'core'}`;
}

export interface TypeName {
  apiVersion: string;
  kind: string;
}

/** The same for every version of a kind. */
export function nameOfType({ apiVersion, kind }: TypeName): string {
  return nameOfKind({ kind, group: apiVersion.includes('/') ? (apiVersion.split('/')[0] ?? '') : '' });
}

export function allowedEntry(allowed: AllowedResource[], type: TypeName): AllowedResource | undefined {
  return allowed.find((resource) => nameOfKind(resource) === nameOfType(type));
}

export function notAllowedAdvice(allowed: AllowedResource[]): string {
  return `Use an allowed kind (${allowed.map(nameOfKind).join(', ') || 'there is none'}), or ask the administrator to add it to --allowed-resources`;
}
