import type { Failure } from './search.ts';

/** Two failures are of one kind if their messages begin alike, but for numbers and the names of builds and workflows. */
function kindOf({ of, message }: Failure) {
  const [firstLine = ''] = message.split('\n');
  return `${of}: ${firstLine.replace(/(?<=build )\S+|\S*\d\S*/g, '_').slice(0, 70)}`;
}

/** Every failing seed, by kind, with the commonest kind first. */
export function summaryOf(failures: Failure[]) {
  const kinds = new Map<string, Failure[]>();
  for (const failure of failures.toSorted((a, b) => a.seed - b.seed))
    kinds.set(kindOf(failure), [...(kinds.get(kindOf(failure)) ?? []), failure]);
  const paragraphs = [...kinds.values()]
    .sort((a, b) => b.length - a.length)
    .map((alike) => `${alike[0]!.of}: ${alike[0]!.message}\n  Seeds: ${alike.map(({ seed }) => seed).join(' ')}`);
  return [
    `Failed histories: ${failures.length}`,
    ...paragraphs,
    'To shrink and trace one: npm run simulate -- --replay SEED',
  ].join('\n\n');
}
