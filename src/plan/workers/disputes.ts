import type { Deployment } from '../../model/deployments.ts';
import { isSameJson } from '../../support/json.ts';
import type { Context } from '../core/context.ts';
import { type FieldWrite, fieldOf, lastWriteOf, REPLICAS, WRITES_BEFORE_DISPUTE } from '../core/field-writes.ts';

// Admission can overrule a write as it is made, and another controller can undo it afterwards. Fighting either helps nobody.

const FIRST_WAIT_MS = 10_000;
const LONGEST_WAIT_MS = 10 * 60_000;
/** The policy may have been lifted, and nothing would tell us. */
const RETRY_OVERRULED_MS = 60 * 60_000;
/** A build that needs workers is never left at zero for longer. */
const LONGEST_AT_ZERO_MS = 15_000;

const wasOverruled = ({ value, stored }: FieldWrite) => !isSameJson(value, stored);

/** Our last write of the field, if somebody else insists on another value. */
export function disputeOver({ snapshot }: Context, deployment: Deployment, path: string[]): FieldWrite | undefined {
  const write = lastWriteOf(snapshot.fieldWrites, deployment, path);
  if (!write) return undefined;
  const present = fieldOf(deployment, path);
  if (wasOverruled(write)) return isSameJson(present, write.stored) ? write : undefined;
  return write.times >= WRITES_BEFORE_DISPUTE && !isSameJson(present, write.value) ? write : undefined;
}

/** Whether to leave a field as it is for now, although it should be `value`. If it is disputed, this says so. */
export function givesWay(context: Context, deployment: Deployment, path: string[], value: unknown): boolean {
  const write = disputeOver(context, deployment, path);
  if (!write || !isSameJson(write.value, value)) return false;
  const isOverruled = wasOverruled(write);
  if (isOverruled) warnOfAdmission(context, deployment, path, write);
  else warnOfOtherWriter(context, deployment, path, write);

  const backoffMs = Math.min(FIRST_WAIT_MS * 2 ** (write.times - WRITES_BEFORE_DISPUTE), LONGEST_WAIT_MS);
  const waitMs = isOverruled ? RETRY_OVERRULED_MS : backoffMs;
  const isAtZero = isSameJson(path, REPLICAS) && fieldOf(deployment, path) === 0;
  return !context.reached(write.at + (isAtZero ? Math.min(waitMs, LONGEST_AT_ZERO_MS) : waitMs));
}

const shown = (value: unknown) => (value === null ? 'nothing' : JSON.stringify(value));

function warnOfAdmission(context: Context, { metadata }: Deployment, path: string[], write: FieldWrite): void {
  const field = path.join('.');
  const message = `an admission webhook or policy changes ${field} of Deployment ${metadata.name} from ${shown(write.value)} to ${shown(write.stored)}, so the controller leaves it so. Make the spec agree, or exempt the Deployment`;
  context.warn('FieldOverruled', message, `${metadata.uid} ${field}`);
}

function warnOfOtherWriter(context: Context, { metadata }: Deployment, path: string[], write: FieldWrite): void {
  const { facts, snapshot } = context;
  const everyMs = snapshot.settings.settledIntervalMs;
  const { known, value: manager, fault } = facts.ask('fieldManager', { name: metadata.name, path }, { everyMs });
  if (!known && !fault) return;
  const field = path.join('.');
  const fix = isSameJson(path, REPLICAS)
    ? 'Stop it, or remove replicas from the spec and give an autoscaler to each build with a WorkerResourceTemplate'
    : 'Stop it, or make the spec agree';
  const message = `${manager ? `field manager ${manager}` : 'another writer'} keeps changing ${field} of Deployment ${metadata.name}, so the controller sets it back to ${shown(write.value)} only now and then. ${fix}`;
  context.warn('FieldContested', message, `${metadata.uid} ${field}`);
}
