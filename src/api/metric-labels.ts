// The labels by which Temporal's metrics tell builds apart, and the tokens that stand for their values.

export interface BuildIdentity {
  /** The WorkerDeployment. */
  owner: { namespace?: string; name: string };
  buildID: string;
  temporalNamespace: string;
}

/** A label's name with this ending is the token for its value as a self-hosted Temporal server exports it. */
export const SANITIZED = '_sanitized';

export function metricLabelNames(stripPrefix: boolean) {
  const prefix = stripPrefix ? '' : 'temporal_';
  return {
    deploymentName: `${prefix}worker_deployment_name`,
    buildID: `${prefix}worker_build_id`,
    namespace: `${prefix}namespace`,
  };
}

/** The name of the Worker Deployment as a label value, which cannot hold a slash. */
export function metricDeploymentName({ namespace, name }: BuildIdentity['owner']): string {
  return `${namespace}_${name}`;
}

export function metricLabels(build: BuildIdentity, stripPrefix: boolean): Record<string, string> {
  const names = metricLabelNames(stripPrefix);
  return {
    [names.deploymentName]: metricDeploymentName(build.owner),
    [names.buildID]: build.buildID,
    [names.namespace]: build.temporalNamespace,
  };
}

/** Replaces each token of these labels, such as `{{temporal_namespace}}`. Other text between braces stays. */
export function fillTokens(text: string, labels: Record<string, string>, escape = (value: string) => value): string {
  const values = new Map<string, string>();
  for (const [name, value] of Object.entries(labels)) values.set(name, value).set(name + SANITIZED, sanitized(value));
  return text.replace(/\{\{(\w+)\}\}/g, (token, name: string) => {
    const value = values.get(name);
    return value === undefined ? token : escape(value);
  });
}

/** The server's default metrics library, tally, allows only ASCII letters, digits and `_` in a label value. */
function sanitized(value: string): string {
  return value.replace(/\W/gu, '_');
}
