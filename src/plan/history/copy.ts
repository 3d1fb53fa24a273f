import type { History } from '../../api/history.ts';
import type { SavedHistory } from '../../api/ledger.ts';
import { HISTORY_ANNOTATION, temporalNameOf } from '../../api/names.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { memoised } from '../../support/memo.ts';
import { sortedJson } from '../../support/json.ts';
import type { Context } from '../core/context.ts';
import { withoutVerification } from '../core/loss.ts';
import { fitting, LARGEST_HISTORY_BYTES } from './bounds.ts';

/** The API server's limit for all annotations of an object. */
const ANNOTATIONS_BYTES = 256 * 1024;

/** The text for the annotation that keeps the history through a restore. Undefined when nothing is to be written. */
export function copyOfHistory({ snapshot: { object } }: Context, history: History | undefined): string | undefined {
  return history === object.status?.history ? copyOfStoredHistory(object) : copyFor(object, history);
}

/** Most plans leave the history as it is. */
const copyOfStoredHistory = memoised((object: WorkerDeployment) => copyFor(object, object.status?.history));

function copyFor({ metadata }: WorkerDeployment, history: History | undefined): string | undefined {
  if (!history) return undefined;
  const { [HISTORY_ANNOTATION]: present, ...others } = metadata.annotations ?? {};
  const usedBytes = Object.entries(others).reduce((sum, [key, value]) => sum + Buffer.byteLength(key + value), 0);
  // The rest is left for the ledger, and for the copy of a growing spec that `kubectl apply` keeps.
  const room = (ANNOTATIONS_BYTES - usedBytes) / 4;
  const rollouts = fitting(worthKeeping(history), Math.min(room, LARGEST_HISTORY_BYTES));
  if (rollouts.length === 0) return undefined;
  const saved: SavedHistory = { of: temporalNameOf(metadata), ...history, rollouts };
  const text = sortedJson(saved);
  return text === present || Buffer.byteLength(text) > 2 * room ? undefined : text;
}

/** A last rollout in which nothing has happened is found again from the spec, so it is not worth a write. */
function worthKeeping(history: History) {
  const { rollouts } = withoutVerification(history);
  const { outcome = '', commands } = rollouts.at(-1) ?? {};
  return ['InProgress', 'AlreadyCurrent'].includes(outcome) && !commands ? rollouts.slice(0, -1) : rollouts;
}
