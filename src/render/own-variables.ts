import type { EnvVar, PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { Security } from '../api/connection.ts';
import { ANNOTATION, DEFAULT_GROUP, ENV, LABEL } from '../api/names.ts';
import { connected } from './connection.ts';

// Variables that a pod template sets although the controller sets them too. The controller, lint and preflight all
// report them from here.

export interface OwnVariable {
  /** Whose value the pods of a new build get. */
  winner: 'template' | 'controller';
  /** Within the pod template. */
  path: (string | number)[];
  message: string;
}

/** What the controller would give a container that sets nothing itself. */
export interface Given {
  identity: EnvVar[];
  /** Absent when the Connection is not known. */
  connection?: { hostPort: string; security: Security };
}

const CHOSEN_BY: Record<string, string> = {
  [ENV.namespace]: 'spec.workerOptions.temporalNamespace',
  [ENV.buildID]: 'spec.workerOptions.unsafeCustomBuildID',
};

/** The template's entries that disagree with the controller's, or that cannot be seen to agree. */
export function ownVariables(template: PodTemplateSpec, given: Given, group = DEFAULT_GROUP): OwnVariable[] {
  return (template.spec?.containers ?? []).flatMap(({ name: container, env = [] }, containerIndex) =>
    env.flatMap((own, index): OwnVariable | [] => {
      // Of two entries with one name the later counts.
      if (!own.name.startsWith('TEMPORAL_') || env.findLast(({ name }) => name === own.name) !== own) return [];
      const ours = givenVariables(given).find(({ name }) => name === own.name);
      if (ours && agree(own, ours)) return [];
      const path = ['spec', 'containers', containerIndex, 'env', index];
      const subject = `${own.name} of container ${container}${group === DEFAULT_GROUP ? '' : ` in group ${group}`}`;
      if (given.identity.some(({ name }) => name === own.name))
        return { path, winner: 'controller', message: `${subject} ${describeReplaced(own)}` };
      if (!given.connection && isConnectionVariable(own.name))
        return { path, winner: 'template', message: `${subject} will win over whatever the Connection gives` };
      return ours ? { path, winner: 'template', message: `${subject} ${describeWinning(own, ours)}` } : [];
    }),
  );
}

function givenVariables({ identity, connection }: Given): EnvVar[] {
  const { hostPort = '', security = {} } = connection ?? {};
  const { spec } = connected(podWith([]), { hostPort, namespace: '' }, security, identity);
  return spec?.containers[0]?.env ?? [];
}

/** Whether some Connection could set it. Rendering notes such an entry, in order to leave it alone later. */
function isConnectionVariable(name: string): boolean {
  const { metadata } = connected(podWith([{ name }]), { hostPort: '', namespace: '' }, {}, []);
  return metadata?.annotations?.[ANNOTATION.usersOwn] !== undefined;
}

const podWith = (env: EnvVar[]): PodTemplateSpec => ({ spec: { containers: [{ name: 'worker', env }] } });

function agree(own: EnvVar, ours: EnvVar): boolean {
  if (own.name === ENV.buildID && own.valueFrom?.fieldRef?.fieldPath === `metadata.labels['${LABEL.buildID}']`)
    return true;
  const [ownKey, ourKey] = [own.valueFrom?.secretKeyRef, ours.valueFrom?.secretKeyRef];
  if (ourKey) return ownKey?.name === ourKey.name && ownKey?.key === ourKey.key;
  return !own.valueFrom && !!ours.value && own.value === ours.value;
}

function describeReplaced({ name }: EnvVar): string {
  const field = CHOSEN_BY[name];
  return `is replaced by the controller's value, so remove it${field ? ` (${field} chooses the value)` : ''}`;
}

/** Of the template's values only a plain address is shown, since any other may be a credential. */
function describeWinning(own: EnvVar, ours: EnvVar): string {
  const loser = `the Connection's ${ours.value ?? `Secret ${ours.valueFrom?.secretKeyRef?.name}`}`;
  if (own.valueFrom && ours.value) return `is read from elsewhere, and wins over ${loser} if the two differ`;
  const isPlainAddress = own.name === ENV.address && /^[\w.-]+:\d+$/.test(own.value ?? '');
  return `${isPlainAddress ? `is ${own.value}, which ` : ''}wins over ${loser}`;
}
