import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { ConfigRef } from '../api/old-build-status.ts';
import { memoised } from '../support/memo.ts';

export interface ConfigUse extends ConfigRef {
  /** A pod starts without it. */
  optional: boolean;
}

type Reference = { name?: string; optional?: boolean } | undefined;

/** Every ConfigMap and Secret that a pod needs in order to start, once for each mention. */
export const configUsedBy = memoised(({ spec }: PodTemplateSpec): ConfigUse[] => {
  const containers = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
  const values = containers.flatMap(({ env = [] }) => env.map(({ valueFrom }) => valueFrom));
  const sources = containers.flatMap(({ envFrom = [] }) => envFrom);
  const volumes = spec?.volumes ?? [];
  const projections = volumes.flatMap(({ projected }) => projected?.sources ?? []);
  const uses = (kind: ConfigRef['kind'], references: Reference[]) =>
    references.flatMap((ref) => (ref?.name ? { kind, name: ref.name, optional: ref.optional ?? false } : []));
  return [
    ...uses('ConfigMap', [
      ...values.map((value) => value?.configMapKeyRef),
      ...sources.map(({ configMapRef }) => configMapRef),
      ...[...volumes, ...projections].map(({ configMap }) => configMap),
    ]),
    ...uses('Secret', [
      ...values.map((value) => value?.secretKeyRef),
      ...sources.map(({ secretRef }) => secretRef),
      ...volumes.map(({ secret }) => ({ name: secret?.secretName, optional: secret?.optional })),
      ...volumes.map(({ csi }) => csi?.nodePublishSecretRef),
      ...projections.map(({ secret }) => secret),
      ...(spec?.imagePullSecrets ?? []),
    ]),
  ];
});
