import { randomUUID } from 'node:crypto';
import type { Command } from '../../api/command.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { toExactTimestamp } from '../../support/time.ts';
import type { VerbOptions } from '../options.ts';
import { withPatience } from '../patience.ts';
import { sendCommand } from '../send.ts';
import type { Session } from '../session.ts';
import { say, warn } from '../terminal.ts';

type Verb = Command['verb'];

/** What is allowed, and what follows, is the controller's to say. */
export async function sendVerb(
  { kube, namespace }: Session,
  name: string,
  verb: Verb,
  options: VerbOptions,
): Promise<boolean> {
  const answer = await withPatience(options.timeout, (signal) =>
    sendCommand(
      kube,
      { namespace, name },
      {
        signal,
        compose: (object) => commandFor(object, verb, options),
        onWait: (reason) => warn(`waiting: ${reason}`),
      },
    ),
  );
  if (!answer.accepted) throw new Error(`${verb} refused: ${answer.message}`);
  say(answer.message);
  return true;
}

function commandFor({ metadata, status }: WorkerDeployment, verb: Verb, { full, toBuild }: VerbOptions): Command {
  const [role, build] = verb === 'restart' ? ['current', status?.currentVersion] : ['target', status?.targetVersion];
  if (!build) throw new Error(`${metadata.name} has no ${role} build to ${verb}: ${status?.message ?? 'no status'}`);
  const common = { nonce: randomUUID(), uid: metadata.uid, buildID: build.buildID };
  switch (verb) {
    case 'promote':
      return { verb, full, atPercentage: status?.targetVersion?.rampPercentage ?? 0, ...common };
    case 'undo':
      return { verb, toBuildID: toBuild, ...common };
    case 'restart':
      return { verb, at: toExactTimestamp(Date.now()), ...common };
    default:
      return { verb, ...common };
  }
}
