import type { KubeClient } from '../../kube/client.ts';
import { configMaps, secrets } from '../../kube/resources.ts';
import { requestToken } from '../resources.ts';
import { ConfigError, type LivePod } from './model.ts';

export type SourceKind = 'Secret' | 'ConfigMap';
export type SourceData = Map<string, Buffer>;

/** The port to what a pod refers to in its namespace. */
export interface References {
  /** Undefined when the object does not exist. */
  read(kind: SourceKind, name: string): Promise<SourceData | undefined>;
  token(audience: string | undefined): Promise<string>;
}

export function referencesOf(kube: KubeClient, pod: LivePod): References {
  const { namespace } = pod.metadata;
  return {
    async read(kind, name) {
      if (kind === 'Secret') {
        const secret = await kube.get(secrets, { namespace, name });
        return secret && new Map(decoded(secret.data, 'base64'));
      }
      const map = await kube.get(configMaps, { namespace, name });
      return map && new Map([...decoded(map.data, 'utf8'), ...decoded(map.binaryData, 'base64')]);
    },
    token: (audience) => requestToken(kube, { namespace, name: pod.spec.serviceAccountName ?? 'default' }, audience),
  };
}

/** A missing object reads as empty when it is optional. */
export async function readSource(
  references: References,
  kind: SourceKind,
  { name = '', optional }: { name?: string; optional?: boolean },
): Promise<SourceData> {
  const data = name === '' ? undefined : await references.read(kind, name);
  if (!data && !optional) throw new ConfigError(`${kind.toLowerCase()} "${name}" not found`);
  return data ?? new Map<string, Buffer>();
}

function decoded(data: Record<string, string> | undefined, encoding: BufferEncoding): [string, Buffer][] {
  return Object.entries(data ?? {}).map(([key, value]) => [key, Buffer.from(value, encoding)]);
}
