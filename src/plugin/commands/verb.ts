import type { Request } from '../../api/command.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { toExactTimestamp } from '../../support/time.ts';
import { ask } from '../ask.ts';
import { cautionIfRejected } from '../confirm.ts';
import { readWorkerDeployment } from '../lookup.ts';
import type { PlainVerb, VerbOptions } from '../options.ts';
import type { Session } from '../session.ts';
import { say } from '../terminal.ts';

export async function sendVerb(
  session: Session,
  name: string,
  verb: PlainVerb,
  options: VerbOptions,
): Promise<boolean> {
  if (options.toBuild) {
    const object = await readWorkerDeployment(session.kube, { namespace: session.namespace, name });
    await cautionIfRejected(object, options.toBuild, !options.yes);
  }
  say((await ask(session, name, options, (object) => requestFor(object, verb, options))).message);
  return true;
}

function requestFor({ metadata, status }: WorkerDeployment, verb: PlainVerb, options: VerbOptions): Request {
  const { full, toBuild, build, allVersions, refreshConnection } = options;
  const [role, seen] =
    verb === 'restart' && !allVersions ? ['current', status?.currentVersion] : ['target', status?.targetVersion];
  const buildID = build ?? seen?.buildID;
  if (!buildID) throw new Error(`${metadata.name} has no ${role} build to ${verb}: ${status?.message ?? 'no status'}`);
  switch (verb) {
    case 'promote':
      return { verb, buildID, full, atPercentage: status?.targetVersion?.rampPercentage ?? 0 };
    case 'undo':
      return { verb, buildID, toBuildID: toBuild, toUnversioned: options.toUnversioned, check: options.check };
    case 'restart': {
      const scope = allVersions ? 'all' : build === undefined ? undefined : 'build';
      return { verb, buildID, at: toExactTimestamp(Date.now()), scope, refreshConnection };
    }
    default:
      return { verb, buildID };
  }
}
