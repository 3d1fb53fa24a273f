import type { Row } from '../../../view/row.ts';

export const GROUPS = [
  { id: 'attention', title: 'Needs a person' },
  { id: 'moving', title: 'In motion' },
  { id: 'running', title: 'Running' },
] as const;

export type GroupID = (typeof GROUPS)[number]['id'];

/** One that the controller has never seen needs a person too, since nothing else would ever tell of it. */
export function groupOf({ needs, phase, isObserved }: Row): GroupID {
  if (needs || !phase) return 'attention';
  return phase === 'Running' && isObserved ? 'running' : 'moving';
}

/** Those that the search and the namespace in the address allow. Every word of the search must be found. */
export function matching(rows: Row[], query: URLSearchParams): Row[] {
  const words = (query.get('q') ?? '').toLowerCase().split(/\s+/);
  const namespace = query.get('namespace');
  return rows.filter((row) => {
    const { name, phase, labels, current, target, message } = row;
    const text = [`${row.namespace}/${name}`, phase, ...labels, current?.buildID, target?.buildID, message]
      .join(' ')
      .toLowerCase();
    return (!namespace || row.namespace === namespace) && words.every((word) => text.includes(word));
  });
}

export const keyOfRow = ({ namespace, name }: Row) => `${namespace}/${name}`;

export function gravestFirst(a: Row, b: Row): number {
  return b.gravity - a.gravity || (keyOfRow(a) < keyOfRow(b) ? -1 : 1);
}

/** The address with one filter changed. An empty value removes it. */
export function withFilter(query: URLSearchParams, name: string, value: string): string {
  const next = new URLSearchParams(query);
  if (value) next.set(name, value);
  else next.delete(name);
  return next.size > 0 ? `/?${next.toString()}` : '/';
}
