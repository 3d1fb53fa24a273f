import type { Container, EnvVarSource } from 'kubernetes-types/core/v1';
import { podField } from './downward.ts';
import { ConfigError, type LivePod } from './model.ts';
import { type References, readSource } from './references.ts';

export type Environment = Map<string, string>;

/** A container's variables by the kubelet's rules: `envFrom`, then `env` in order, and the last of a name wins. */
export async function resolveEnvironment(
  pod: LivePod,
  container: Container,
  references: References,
): Promise<Environment> {
  const env: Environment = new Map();
  for (const { prefix = '', secretRef, configMapRef } of container.envFrom ?? []) {
    const data = await readSource(references, secretRef ? 'Secret' : 'ConfigMap', secretRef ?? configMapRef ?? {});
    for (const [key, value] of data) env.set(prefix + key, value.toString());
  }
  for (const { name, value = '', valueFrom } of container.env ?? []) {
    const resolved = valueFrom ? await valueOf(valueFrom, pod, references) : expand(value, env);
    if (resolved !== undefined) env.set(name, resolved);
  }
  return env;
}

/** Replaces `$(NAME)`. An unknown name stays as written, and `$$` is one `$`. */
export function expand(text: string, env: Environment): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (match, name?: string) =>
    name === undefined ? '$' : (env.get(name) ?? match),
  );
}

async function valueOf(source: EnvVarSource, pod: LivePod, references: References): Promise<string | undefined> {
  if (source.fieldRef) return podField(pod, source.fieldRef.fieldPath);
  const selector = source.secretKeyRef ?? source.configMapKeyRef;
  // A process has no resource limits, so a `resourceFieldRef` leaves its variable unset.
  if (!selector) return undefined;
  const kind = source.secretKeyRef ? 'Secret' : 'ConfigMap';
  const value = (await readSource(references, kind, selector)).get(selector.key);
  if (value || selector.optional) return value?.toString();
  throw new ConfigError(`couldn't find key ${selector.key} in ${kind} ${pod.metadata.namespace}/${selector.name}`);
}
