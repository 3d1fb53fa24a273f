import type { Sources } from '../../view/sources.ts';
import { workerView } from '../../view/worker.ts';
import { buildRows } from './builds.ts';
import { layOut } from './layout.ts';
import { summaryRows } from './summary.ts';

export interface Screen {
  /** Epoch milliseconds. */
  now: number;
  /** In columns. `Infinity` wraps nothing. */
  width: number;
  colour: boolean;
}

/** The screen of `shiftboss get`. What matters most comes first, since a short terminal loses the end. */
export function renderTree(sources: Sources, { now, width, colour }: Screen, brief = false): string {
  const view = workerView(sources, now);
  return layOut([...summaryRows(view, now, brief), ...buildRows(view, now, brief)], width, colour);
}
