import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { Build } from '../model/builds.ts';
import { conditionOf } from '../model/conditions.ts';
import { afterWaitOf } from '../model/format-1.ts';
import { counted } from '../support/text.ts';

/** The rest of a sentence that begins with a build. The time left, if there is one, goes between `text` and `afterwards`. */
export interface Next {
  text: string;
  until?: string;
  afterwards?: string;
}

const AFTER_WAIT: Record<string, string> = {
  Retire: 'it is retired',
  ScaleDown: 'its pods stop',
  Delete: 'it is deleted',
};

/** What happens to a build next, read from the status. Nothing, for one that simply stays. */
export function nextFor(object: WorkerDeployment, build: Build): Next[] {
  const { waitingFor, waitingUntil: until } = build;
  const retirement = waitingFor
    ? [{ text: `waits for ${waitingFor}`, until, afterwards: AFTER_WAIT[afterWaitOf(build) ?? ''] }]
    : [];
  if (object.metadata.deletionTimestamp) return waitingFor ? retirement : [{ text: whileDeleting(object, build) }];
  const text = nextInRouting(object, build);
  return text ? [...retirement, { text }] : retirement;
}

export function nextInRouting(object: WorkerDeployment, { buildID, status }: Build): string | undefined {
  const target = object.status?.targetVersion?.buildID;
  const aborted = object.status?.rollout?.aborted;
  if (buildID === target && status === 'Current' && object.status?.rollout?.watch)
    return 'stays current, unless the analysis undoes it';
  if (buildID === target) return status === 'Current' && !aborted ? undefined : forTarget(object);
  if (status === 'Current') return aborted ? 'stays current' : `drains once ${target} is current`;
  if (buildID !== aborted?.heldOn) return undefined;
  return `becomes current again once ${isManagedElsewhere(object) ? 'the routing is handed back' : 'it is ready'}`;
}

function whileDeleting({ spec }: WorkerDeployment, { pinnedWorkflows }: Build): string {
  if (spec?.deletionPolicy === 'Orphan') return 'is left running';
  if (!pinnedWorkflows) return 'is removed';
  const workflows = counted(pinnedWorkflows, 'pinned workflow');
  return spec?.deletionPolicy === 'Immediate'
    ? `is removed, abandoning ${workflows}`
    : `waits for ${workflows} to close, then it is removed`;
}

/** Earlier releases of the controller tell of another manager only while that holds a rollout. */
export const isManagedElsewhere = ({ status }: WorkerDeployment) =>
  !!status?.managedElsewhere || conditionOf(status, 'Progressing')?.reason === 'ManagedElsewhere';

export const commandFor = ({ metadata }: WorkerDeployment, verb: string) =>
  `\`shiftboss ${verb} ${metadata.name} -n ${metadata.namespace}\``;

function forTarget(object: WorkerDeployment): string {
  const { phase, rollout = {} } = object.status ?? {};
  if (rollout.aborted) return `ship a fix, or run ${commandFor(object, 'retry')}`;
  if (phase === 'Degraded' || phase === 'Unknown') return 'waits for the problem above to be mended';
  if (isManagedElsewhere(object))
    return `waits for the routing to be handed back, or for ${commandFor(object, 'claim')}`;
  if (object.status?.freeze) return `waits for \`shiftboss thaw -n ${object.metadata.namespace}\``;
  if (object.spec?.rollout?.paused) return 'waits for spec.rollout.paused to be removed';
  if (rollout.paused) return `waits for ${commandFor(object, 'resume')}`;
  return whileMoving(object);
}

function whileMoving(object: WorkerDeployment): string {
  const { rollout = {} } = object.status ?? {};
  const gateIsRunning = object.status?.targetVersion?.testWorkflows?.some(({ status }) => status === 'Running');
  if (gateIsRunning && !rollout.step) return 'waits for its gate to pass, before it gets any traffic';
  if (rollout.promotedTo) return 'becomes current once it is ready';
  if (object.spec?.rollout?.strategy === 'Manual') return `waits for ${commandFor(object, 'promote')}`;
  return rollout.step ? afterStep(object, rollout.step) : 'gets traffic once it is ready';
}

function afterStep(object: WorkerDeployment, step: { number: number; endsAt?: string }): string {
  const { steps = [], analysis } = object.spec?.rollout ?? {};
  const following = steps[step.number]?.rampPercentage;
  const move = following === undefined ? 'becomes current' : `goes to ${following}%`;
  if (!step.endsAt) return `${move} on ${commandFor(object, 'promote')}`;
  const checked = analysis ?? steps[step.number - 1]?.gate;
  return `${move} after this step${checked ? ', if its checks pass' : ''}`;
}
