import { paint, type Span } from './paint.ts';

const GAP = 3;

/** As kubectl prints one, with `<none>` in an empty cell so that `awk` finds its columns. */
export function renderTable(headings: string[], rows: (Span | undefined)[][], colour: boolean): string {
  const cells = [headings, ...rows].map((row) => row.map((cell) => cell || '<none>'));
  const lengthOf = (cell: Span = '') => paint(cell, false).length;
  const widths = headings.map((_, column) => cells.reduce((most, row) => Math.max(most, lengthOf(row[column])), 0));
  const padded = (cell: Span, column: number) =>
    paint(cell, colour) + ' '.repeat((widths[column] ?? 0) - lengthOf(cell) + GAP);
  return cells.map((row) => `${row.map(padded).join('').trimEnd()}\n`).join('');
}
