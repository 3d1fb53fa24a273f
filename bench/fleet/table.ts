export interface Row {
  measure: string;
  /** A fleet's size, or a range of sizes. */
  fleet: number | string;
  figure: string;
  /** Absent for a figure that is only reported. */
  target?: { text: string; met: boolean };
  load?: number;
}

/** The figure and its target, which is judged before rounding. */
export function atMost(value: number, limit: number | undefined, unit: string, digits: number) {
  return {
    figure: `${value.toFixed(digits)}${unit}`,
    target: limit === undefined ? undefined : { text: limit === 0 ? '0' : `≤ ${limit}${unit}`, met: value <= limit },
  };
}

/** By nearest rank. */
export function percentile(samples: number[], rank: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil((samples.length * rank) / 100) - 1] ?? Number.NaN;
}

export function p95AtMost(seconds: number[], limit: number) {
  const [median, worst] = [50, 100].map((rank) => percentile(seconds, rank).toFixed(2));
  const { figure, target } = atMost(percentile(seconds, 95), limit, ' s', 2);
  return { figure: `${figure} (median ${median}, worst ${worst}, of ${seconds.length})`, target };
}

/** In Markdown. */
export function tableOf(rows: Row[]): string {
  const header = ['Measure', 'Fleet', 'Figure', 'Target', 'Met', 'Load'];
  const body = rows.map(({ measure, fleet, figure, target, load }) => [
    measure,
    String(fleet),
    figure,
    target?.text ?? '',
    target ? (target.met ? 'yes' : 'NO') : '',
    load?.toFixed(1) ?? '',
  ]);
  const widths = header.map((_, column) => Math.max(...[header, ...body].map((cells) => cells[column]?.length ?? 0)));
  return [header, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}
