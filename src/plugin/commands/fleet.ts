import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { isObserved, isUnderWay } from '../../model/builds.ts';
import { forEachAtOnce } from '../../support/concurrency.ts';
import { messageOf } from '../../support/errors.ts';
import { ask } from '../ask.ts';
import { listWorkerDeployments, noneFound, selectionOf } from '../lookup.ts';
import type { CommandOptions, FleetOptions } from '../options.ts';
import { renderTable } from '../screen/table.ts';
import type { Session } from '../session.ts';
import { say, wantsColour, warn } from '../terminal.ts';
import { withPatience } from '../timeout.ts';

type FleetVerb = 'pause' | 'resume';

interface Outcome {
  result: 'paused' | 'resumed' | 'skipped' | 'failed';
  message: string;
}

const AT_ONCE = 8;
const DONE = { pause: 'paused', resume: 'resumed' } as const;
const SKIPPED = { pause: 'with no rollout to pause', resume: 'not paused by command' };

/** Sends `pause` or `resume` to each selected object that it applies to. One failure does not stop the others. */
export async function sendToFleet(
  session: Session,
  verb: FleetVerb,
  options: FleetOptions & CommandOptions,
): Promise<boolean> {
  const selection = selectionOf(session, options);
  const objects = await listWorkerDeployments(session.kube, selection);
  if (objects.length === 0) {
    warn(noneFound(selection));
    return true;
  }
  const outcomes = new Map<WorkerDeployment, Outcome>();
  await withPatience(0, (signal) =>
    forEachAtOnce(objects, AT_ONCE, async (object) => {
      const interrupted: Outcome = { result: 'failed', message: 'interrupted before it was sent' };
      outcomes.set(object, signal.aborted ? interrupted : await sendTo(session, object, verb, options));
    }),
  );

  const rows = objects.flatMap((object) => {
    const { result, message } = outcomes.get(object) ?? {};
    return result === 'skipped' ? [] : [[object.metadata.namespace, object.metadata.name, result, message]];
  });
  if (rows.length > 0)
    process.stdout.write(renderTable(['NAMESPACE', 'NAME', 'RESULT', 'MESSAGE'], rows, wantsColour()));
  const count = (wanted: Outcome['result']) => [...outcomes.values()].filter(({ result }) => result === wanted).length;
  say(`${count(DONE[verb])} ${DONE[verb]}, ${count('failed')} failed, ${count('skipped')} ${SKIPPED[verb]}`);
  if (verb === 'pause') warn('Rollouts that start later are not held. `shiftboss freeze` holds those too.');
  return count('failed') === 0;
}

async function sendTo(
  session: Session,
  seen: WorkerDeployment,
  verb: FleetVerb,
  options: CommandOptions,
): Promise<Outcome> {
  const skipped: Outcome = { result: 'skipped', message: '' };
  // An edit that the controller has yet to see may start a rollout.
  if (isObserved(seen) && !appliesTo(seen, verb)) return skipped;
  const { namespace = '', name } = seen.metadata;
  let applies = true;
  try {
    const { message } = await ask({ ...session, namespace }, name, options, (object) => {
      applies = appliesTo(object, verb);
      const buildID = object.status?.targetVersion?.buildID;
      if (!applies || !buildID) throw new Error(`it has no rollout to ${verb}`);
      return { verb, buildID };
    });
    return { result: DONE[verb], message };
  } catch (error) {
    return applies ? { result: 'failed', message: messageOf(error) } : skipped;
  }
}

function appliesTo(object: WorkerDeployment, verb: FleetVerb): boolean {
  const { targetVersion, rollout } = object.status ?? {};
  if (!targetVersion || !isUnderWay(object) || object.metadata.deletionTimestamp) return false;
  return verb === 'pause' || !!rollout?.paused;
}
