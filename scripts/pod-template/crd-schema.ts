/** The part of an OpenAPI v3 schema that pod templates use. */
export interface Schema {
  $ref?: string;
  allOf?: Schema[];
  type?: string;
  format?: string;
  pattern?: string;
  default?: unknown;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  items?: Schema;
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-list-type'?: string;
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-map-type'?: string;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
}

/** The answer to `GET /openapi/v3/api/v1`. */
export interface OpenApiDocument {
  components: { schemas: Record<string, Schema> };
}

const STRING: Schema = { type: 'string' };
const INTEGER: Schema = { type: 'integer' };
const BOOLEAN: Schema = { type: 'boolean' };
const STRING_MAP: Schema = { type: 'object', additionalProperties: STRING };
/** The API server checks the two types from this mark alone, and adds the usual `anyOf` to what it publishes. */
const INT_OR_STRING: Schema = { 'x-kubernetes-int-or-string': true };
const NUMBER = String.raw`(\d+(\.\d*)?|\.\d+)`;

/** Types whose published schema a CRD cannot use as it is. */
const REPLACED_TYPES: Record<string, Schema> = {
  IntOrString: INT_OR_STRING,
  Quantity: { ...INT_OR_STRING, pattern: `^[+-]?${NUMBER}([KMGTPE]i|[numkMGTPE]|[eE][+-]?${NUMBER})?$` },
  ObjectMeta: {
    type: 'object',
    properties: {
      annotations: STRING_MAP,
      finalizers: { type: 'array', items: STRING },
      labels: STRING_MAP,
      name: STRING,
      namespace: STRING,
    },
  },
};

/**
 * Fields of Kubernetes 1.35 to 1.38, which the API server that we generate from lacks. PodSpec's own
 * `evictionResponders` and `podNetwork` are left out: it keeps unknown fields, so they may be stored and hashed already.
 */
const NEWER_FIELDS: Record<string, Record<string, Schema>> = {
  ClusterTrustBundleProjection: { user: INTEGER },
  ConfigMapVolumeSource: { defaultUser: INTEGER },
  Container: { hostCgroupNamespace: BOOLEAN },
  DownwardAPIVolumeFile: { user: INTEGER },
  DownwardAPIVolumeSource: { defaultUser: INTEGER },
  EmptyDirVolumeSource: { mode: { ...INTEGER, format: 'int32' } },
  EphemeralContainer: { hostCgroupNamespace: BOOLEAN },
  GRPCAction: { mode: STRING },
  HTTPGetAction: { protocol: STRING },
  KeyToPath: { user: INTEGER },
  PodCertificateProjection: { user: INTEGER, userAnnotations: STRING_MAP },
  PodSpec: {
    schedulingGroup: { type: 'object', properties: { podGroupName: STRING } },
    workloadRef: {
      type: 'object',
      required: ['name', 'podGroup'],
      properties: { name: STRING, podGroup: STRING, podGroupReplicaKey: STRING },
    },
  },
  ProjectedVolumeSource: { defaultUser: INTEGER },
  SeccompProfile: {
    oci: {
      type: 'object',
      required: ['ref'],
      properties: {
        ref: STRING,
        baseProfile: { type: 'object', required: ['type'], properties: { type: STRING, localhostProfile: STRING } },
      },
    },
  },
  SecretVolumeSource: { defaultUser: INTEGER },
  SecurityContext: { cgroupOptions: { type: 'object', properties: { mountMode: STRING } } },
  ServiceAccountTokenProjection: { user: INTEGER },
  VolumeMount: { bindMountOptions: { type: 'array', items: STRING, 'x-kubernetes-list-type': 'set' } },
};

/**
 * Defaults are stored, and so hashed into build IDs: these must stay exactly those of Temporal's Go controller.
 * OpenAPI's own are no guide, since it also gives Go's zero values as defaults.
 */
const DEFAULTS: Record<string, Record<string, unknown>> = {
  AzureDiskVolumeSource: { fsType: 'ext4', readOnly: false },
  ConfigMapEnvSource: { name: '' },
  ConfigMapKeySelector: { name: '' },
  ConfigMapProjection: { name: '' },
  ConfigMapVolumeSource: { name: '' },
  ContainerPort: { protocol: 'TCP' },
  FileKeySelector: { optional: false },
  GRPCAction: { service: '' },
  ISCSIVolumeSource: { iscsiInterface: 'default' },
  LocalObjectReference: { name: '' },
  RBDVolumeSource: { keyring: '/etc/ceph/keyring', pool: 'rbd', user: 'admin' },
  ScaleIOVolumeSource: { fsType: 'xfs', storageMode: 'ThinProvisioned' },
  SecretEnvSource: { name: '' },
  SecretKeySelector: { name: '' },
  SecretProjection: { name: '' },
};

/**
 * PodTemplateSpec as a structural schema. Descriptions go, for size. Enums go too: newer clusters add values, and the
 * Deployment is validated by the cluster anyway. The CRD holds three copies, so it has no keyword that changes nothing.
 */
export function podTemplateSchema(document: OpenApiDocument): Schema {
  return structural({ $ref: 'io.k8s.api.core.v1.PodTemplateSpec' }, document);
}

/** Follows a reference. The keywords beside it win over those of its target. */
function resolve(schema: Schema, document: OpenApiDocument): { typeName: string; source: Schema } {
  const fullName = (schema.$ref ?? schema.allOf?.[0]?.$ref)?.split('/').at(-1);
  if (!fullName) return { typeName: '', source: schema };
  const target = document.components.schemas[fullName];
  if (!target) throw new Error(`the API server's OpenAPI document lacks ${fullName}`);
  return { typeName: fullName.slice(fullName.lastIndexOf('.') + 1), source: { ...target, ...schema } };
}

/** `inAtomic` says that server-side apply replaces something around this value whole. */
function structural(schema: Schema, document: OpenApiDocument, inAtomic = false): Schema {
  const { typeName, source } = resolve(schema, document);
  const replacement = REPLACED_TYPES[typeName];
  if (replacement) return replacement;

  const merging = listType(source, document);
  const mapType = source['x-kubernetes-map-type'];
  const isAtomic = source.items ? !merging['x-kubernetes-list-type'] : mapType === 'atomic';
  const inner = (part: Schema) => structural(part, document, inAtomic || isAtomic);
  const fields = Object.entries({ ...source.properties, ...NEWER_FIELDS[typeName] })
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, field]) => [name, { ...inner(field), default: DEFAULTS[typeName]?.[name] }] as const);
  return {
    type: source.type,
    // An integer has 64 bits unless it says otherwise.
    format: source.format === 'int64' ? undefined : source.format,
    required: source.required?.toSorted(),
    properties: fields.length > 0 ? Object.fromEntries(fields) : undefined,
    additionalProperties: source.additionalProperties && inner(source.additionalProperties),
    items: source.items && inner(source.items),
    ...merging,
    'x-kubernetes-map-type': inAtomic ? undefined : mapType,
    // Only at this level, so that a mistyped field of a container or volume is still refused.
    'x-kubernetes-preserve-unknown-fields': typeName === 'PodSpec' || undefined,
  };
}

function listType(list: Schema, document: OpenApiDocument): Schema {
  // Atomic is what a CRD assumes. `env` is made atomic because a keyed list refuses the repeated names that pods allow.
  if (!list.items || list['x-kubernetes-list-type'] === 'atomic') return {};
  if (resolve(list.items, document).typeName === 'EnvVar') return {};
  return {
    'x-kubernetes-list-type': list['x-kubernetes-list-type'],
    'x-kubernetes-list-map-keys': list['x-kubernetes-list-map-keys'],
  };
}
