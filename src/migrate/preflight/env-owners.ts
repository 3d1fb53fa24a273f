import type { ManagedFieldsEntry } from 'kubernetes-types/meta/v1';
import type { KubeObject } from '../../kube/objects.ts';
import { isMap, mapAt } from '../../support/json.ts';
import { listed } from '../../support/text.ts';
import { type Finding, hazard, ok } from './finding.ts';

/** The Go controller's CRDs merge `env` by name. Ours allow a name twice, so the list has one value and is replaced whole. */
export function checkEnvOwners({ metadata }: KubeObject): Finding[] {
  const owners = new Map<string, ManagedFieldsEntry[]>();
  for (const entry of metadata.managedFields ?? []) {
    for (const list of envListsIn(mapAt(entry.fieldsV1, 'f:spec'), 'spec'))
      owners.set(list, [...(owners.get(list) ?? []), entry]);
  }
  return [...owners].filter(([, entries]) => entries.length > 1).map(([list, entries]) => describe(list, entries));
}

function describe(list: string, entries: ManagedFieldsEntry[]): Finding {
  const names = entries.map(({ manager, operation }) => `${manager} (${operation})`);
  const shared = `${list} has ${entries.length} owners: ${listed(names)}`;
  if (entries.every(({ operation }) => operation !== 'Apply'))
    return ok(`${shared}. None of them applies server-side, so the takeover changes nothing for them`);
  return hazard(
    `${shared}. Shiftboss's CRD does not merge the list, so a server-side apply will conflict, or if forced drop the other owner's variables and start a new build. Let one of them set all of env, or move the other's variables to envFrom`,
  );
}

/** In a set of managed fields, a field is `f:NAME` and an entry of a list is `k:{"name":"NAME"}`. */
function envListsIn(fields: unknown, path: string): string[] {
  if (!isMap(fields)) return [];
  return Object.entries(fields).flatMap(([key, inner]) => {
    if (key === 'f:env' && path.endsWith(']')) return `${path}.env`;
    if (key.startsWith('f:')) return envListsIn(inner, `${path}.${key.slice(2)}`);
    const name = /^k:\{"name":"(.*)"\}$/.exec(key)?.[1];
    return name === undefined ? [] : envListsIn(inner, `${path}[${name}]`);
  });
}
