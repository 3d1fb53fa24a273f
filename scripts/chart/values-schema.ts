import { z } from 'zod';
import { destination } from '../../src/api/notifications.ts';
import { LOG_LEVELS } from '../../src/support/log-levels.ts';

// Helm drops a value that is set to null, so only what the templates cannot do without is required.
const text = z.string().nullish();
const count = z.int().min(0).max(999_999_999);
const passedOn = z.looseObject({}).nullish();
const listPassedOn = z.array(z.looseObject({})).nullish();
const strings = z.record(z.string(), z.string()).nullish();
const names = (pattern: RegExp) => z.array(z.string().regex(pattern)).min(1);
const enabled = z.object({ enabled: z.boolean() });
const create = z.object({ create: z.boolean() });
const secretKey = z.object({ name: text, key: z.string().min(1) });
// The chart adds each alert's anchor, and Prometheus would read braces as a template.
const runbookURL = z
  .string()
  .regex(/^(https?:\/\/[^#{}\s]+)?$/)
  .nullish();

// The Go chart accepts any key, so values files collect stray ones. They are accepted here too, and the release names them.
const values = z.object({
  image: z.object({
    repository: z.string().min(1),
    tag: text,
    pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
    pullSecrets: z.array(z.union([z.string(), z.strictObject({ name: z.string() })])).nullish(),
  }),
  replicas: count,
  terminationGracePeriodSeconds: count,
  resources: passedOn,
  controller: z.object({
    logLevel: z.enum(LOG_LEVELS),
    defaultMinVersionsToKeep: count.nullish(),
    maxVersionsIneligibleForDeletion: count.nullish(),
    identity: text,
    predecessorIdentities: z.array(z.string().regex(/^[^,]+$/)).nullish(),
    watchLabelSelector: text,
    prometheusAddress: z
      .string()
      .regex(/^(https?:\/\/.+)?$/)
      .nullish(),
    prometheusBearerTokenSecret: secretKey,
    prometheusHeadersSecret: z.object({ name: text }),
    settledCheckInterval: z
      .string()
      .regex(/^([0-9.]+(ms|s|m|h))*$/)
      .nullish(),
  }),
  notifications: z.object({ clusterName: text, destinations: z.array(destination).nullish() }),
  crds: create,
  admissionPolicy: create,
  namespace: create,
  workerResourceTemplate: z.object({
    allowedResources: z
      .array(
        z.strictObject({
          kinds: names(/^[A-Z][A-Za-z0-9]*$/),
          apiGroups: names(/^([a-z0-9][-a-z0-9.]*)?$/),
          resources: names(/^[a-z][-a-z0-9]*$/),
        }),
      )
      .nullish(),
    hpaMatchLabelsStripTemporalPrefix: z.boolean(),
  }),
  rbac: create.extend({
    restrictWatchNamespaces: z
      .array(z.string().regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/))
      .meta({ uniqueItems: true })
      .nullish(),
    holdConfig: z.boolean().nullish(),
    replay: z.boolean().nullish(),
    createEndUserRoles: z.boolean(),
  }),
  serviceAccount: create.extend({ name: text }),
  serviceAccountToken: z.object({ audience: text, expirationSeconds: z.int().min(600).max(999_999_999) }),
  metrics: enabled.extend({ port: z.int().min(1).max(65_535), disableAuth: z.boolean() }),
  prometheus: enabled.extend({ rules: enabled.extend({ runbookURL }), labels: strings, bearerTokenSecret: secretKey }),
  grafanaDashboard: enabled.extend({ labels: strings }),
  podAnnotations: strings,
  podLabels: strings,
  nodeSelector: strings,
  tolerations: listPassedOn,
  topologySpreadConstraints: listPassedOn,
  affinity: passedOn,
  defaultPodAntiAffinity: z.boolean(),
  priorityClassName: text,
  priority: z.int32().nullish(),
  hostNetwork: z.boolean().nullish(),
  dnsPolicy: z.enum(['', 'ClusterFirst', 'ClusterFirstWithHostNet', 'Default']).nullish(),
  podSecurityContext: passedOn,
  containerSecurityContext: passedOn,
  securityContext: z.object({ seccompProfile: enabled }),
  extraEnv: z.array(z.looseObject({ name: z.string() })).nullish(),
  extraVolumes: listPassedOn,
  extraVolumeMounts: listPassedOn,
  global: passedOn.describe('Helm adds it when this chart is a dependency.'),
});

export function valuesSchema(): object {
  return z.toJSONSchema(values, { target: 'draft-7', io: 'input' });
}

/** The keys that the chart reads, as a tree. A leaf is `true`, and everything below it is passed on. */
export function knownKeys(section: z.ZodObject = values): object {
  const entries = Object.entries(section.shape);
  return Object.fromEntries(
    entries.map(([key, inner]) => [key, inner instanceof z.ZodObject ? knownKeys(inner) : true]),
  );
}
