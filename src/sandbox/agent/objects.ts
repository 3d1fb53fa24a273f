import type { Binding, Event, Node } from 'kubernetes-types/core/v1';
import { LOOPBACK } from '../ports.ts';
import { goArchitecture } from '../programs/catalog.ts';
import { toTimestamp } from '../../support/time.ts';
import type { LivePod } from './model.ts';
import { NODE_NAME } from './scheduling.ts';

export function nodeObject(now: number): Node {
  const labels = {
    'kubernetes.io/hostname': NODE_NAME,
    // Whatever this machine runs, since that is what manifests select.
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': goArchitecture(process.arch),
  };
  return {
    metadata: { name: NODE_NAME, labels },
    status: {
      addresses: [{ type: 'InternalIP', address: LOOPBACK }],
      conditions: [{ type: 'Ready', status: 'True', reason: 'SandboxReady', lastTransitionTime: toTimestamp(now) }],
    },
  };
}

export function bindingOf({ metadata: { name, uid } }: LivePod): Binding {
  return { kind: 'Binding', metadata: { name, uid }, target: { kind: 'Node', name: NODE_NAME } };
}

export function warningAbout(pod: LivePod, reason: string, message: string, now: number): Event {
  const { namespace, name, uid } = pod.metadata;
  return {
    metadata: { generateName: `${name}-` },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace, name, uid },
    type: 'Warning',
    reason,
    message,
    source: { component: 'kubelet', host: NODE_NAME },
    count: 1,
    firstTimestamp: toTimestamp(now),
    lastTimestamp: toTimestamp(now),
  };
}
