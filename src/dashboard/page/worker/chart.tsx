import type { Series } from '../../../view/analysis.ts';

// Positions are percentages, so that the chart fills any width while its text keeps its size.

const HEIGHT = 150;
const MARGIN = { top: 10, bottom: 10 };

type Side = 'target' | 'baseline';

export function Chart({ series, target, baseline }: { series: Series; target: string; baseline: string }) {
  const { points, min, max, isFailureRate } = series;
  const values = points.flatMap((point) => [point.target, point.baseline]).filter((value) => value !== undefined);
  if (values.length === 0) return <p class="faint">There are no values to draw yet.</p>;
  const limits = [min, max].filter((limit) => limit !== undefined);
  const low = Math.min(0, ...values, ...limits);
  const high = roundedUp(Math.max(...values, ...limits.map((limit) => limit * 1.5)), isFailureRate ? 100 : Infinity);
  const xOf = (index: number) => `${points.length === 1 ? 50 : 2 + (96 * index) / (points.length - 1)}%`;
  const yOf = (value: number) =>
    MARGIN.top + ((HEIGHT - MARGIN.top - MARGIN.bottom) * (high - value)) / (high - low || 1);
  const format = (value: number) => `${Number(value.toPrecision(3))}${isFailureRate ? '%' : ''}`;

  const lineOf = (side: Side) =>
    points.map((point, index) => {
      const [value, previous] = [point[side], points[index - 1]?.[side]];
      if (value === undefined) return null;
      return (
        <g class={side}>
          {previous !== undefined && <line x1={xOf(index - 1)} y1={yOf(previous)} x2={xOf(index)} y2={yOf(value)} />}
          <circle cx={xOf(index)} cy={yOf(value)} r={side === 'target' ? 4 : 3}>
            <title>{`${format(value)} at ${clockTime(point.time)}, ${point.result}`}</title>
          </circle>
        </g>
      );
    });
  const spoken = (side: Side) =>
    points.map((point) => (point[side] === undefined ? 'none' : format(point[side]))).join(', ');
  const description = `${target}: ${spoken('target')}.${isFailureRate ? ` ${baseline}: ${spoken('baseline')}.` : ''}`;
  return (
    <figure class="chart">
      <svg height={HEIGHT} role="img" aria-label={description}>
        {[low, (low + high) / 2, high].map((tick) => (
          <g class="tick">
            <line x1="0" x2="100%" y1={yOf(tick)} y2={yOf(tick)} />
            <text x={-8} y={yOf(tick) + 4}>
              {format(tick)}
            </text>
          </g>
        ))}
        {limits.map((limit) => (
          <line class="limit" x1="0" x2="100%" y1={yOf(limit)} y2={yOf(limit)} />
        ))}
        {lineOf('baseline')}
        {lineOf('target')}
      </svg>
      <div class="times faint" aria-hidden="true">
        <span>{clockTime(points[0]?.time)}</span>
        {points.length > 1 && <span>{clockTime(points.at(-1)?.time)}</span>}
      </div>
      <figcaption>
        <ul class="legend">
          <Key kind="target" label={target} />
          {isFailureRate && <Key kind="baseline" label={baseline} />}
          {limits.length > 0 && <Key kind="limit" label={`limit ${limits.map(format).join(' to ')}`} />}
        </ul>
      </figcaption>
    </figure>
  );
}

function Key({ kind, label }: { kind: Side | 'limit'; label: string }) {
  return (
    <li>
      <svg class={kind} width={24} height={10} aria-hidden="true">
        <line x1={0} x2={24} y1={5} y2={5} />
        {kind !== 'limit' && <circle cx={12} cy={5} r={3.5} />}
      </svg>
      <span class={kind === 'limit' ? undefined : 'build-id'}>{label}</span>
    </li>
  );
}

const clockTime = (time: string | undefined) => new Date(time ?? 0).toLocaleTimeString(undefined, { hour12: false });

/** The next of 1, 2, 5, 10 and so on, so that the axis has round numbers. */
function roundedUp(value: number, most: number): number {
  if (value <= 0) return 1;
  const magnitude = 10 ** Math.floor(Math.log10(value));
  const factor = [1, 2, 5].find((step) => step * magnitude >= value) ?? 10;
  return Math.min(factor * magnitude, most);
}
