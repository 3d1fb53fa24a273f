import type { PodSpec, PodStatus } from 'kubernetes-types/core/v1';
import type { LivePod } from '../../../src/sandbox/agent/model.ts';
import type { References } from '../../../src/sandbox/agent/references.ts';

export function podWith(spec: Partial<PodSpec> = {}, status?: PodStatus): LivePod {
  return {
    metadata: { namespace: 'shop', name: 'orders-1', uid: 'u1', resourceVersion: '1', labels: { b: '2', a: '1' } },
    spec: { containers: [{ name: 'worker' }], ...spec },
    status,
  };
}

/** Objects are keyed like `Secret/name`. */
export function referencesTo(objects: Record<string, Record<string, string>>): References {
  return {
    async read(kind, name) {
      const data = objects[`${kind}/${name}`];
      return data && new Map(Object.entries(data).map(([key, value]) => [key, Buffer.from(value)]));
    },
    token: async (audience) => `token for ${audience}`,
  };
}
