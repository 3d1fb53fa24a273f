import { cpus } from 'node:os';

export function machine(): string {
  return `Node ${process.version}; ${cpus().length} × ${cpus()[0]?.model}`;
}

export function summary(samplesMs: number[], targetMs: number): string {
  const sorted = samplesMs.toSorted((a, b) => a - b).map(Math.round);
  return `median ${sorted[Math.floor(sorted.length / 2)]} ms, worst ${sorted.at(-1)} ms of ${sorted.length} (target: ${targetMs} ms)`;
}
