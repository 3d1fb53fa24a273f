import type { Request } from '../../api/command.ts';
import type { MoveStatus } from '../../api/old-build-status.ts';
import { isObserved } from '../../model/builds.ts';
import { describeMove } from '../../view/move.ts';
import { ask } from '../ask.ts';
import { cautionIfRejected, confirmed } from '../confirm.ts';
import { follow } from '../follow.ts';
import { readWorkerDeployment } from '../lookup.ts';
import type { MoveOptions, SweepOptions, UnpinOptions } from '../options.ts';
import type { Session } from '../session.ts';
import { say, warn } from '../terminal.ts';
import { withPatience } from '../timeout.ts';
import { filterOf, resolveBuild } from '../workflow-choice.ts';

export async function move(session: Session, name: string, options: MoveOptions): Promise<boolean> {
  const { from, to } = options;
  if (options.cancel) {
    const { message } = await ask(session, name, options, ({ status }) => ({
      verb: 'cancelMove',
      buildID: status?.move?.from ?? '-',
    }));
    say(message);
    return true;
  }
  if (!from || !to) throw new Error('move needs --from and --to, each with a build ID from `shiftboss history`');

  const object = await readWorkerDeployment(session.kube, { namespace: session.namespace, name });
  const [buildID, toBuildID] = [resolveBuild(object, from), resolveBuild(object, to)];
  await cautionIfRejected(object, toBuildID, !options.yes && !options.dryRun);
  const request = { verb: 'move', buildID, toBuildID, only: filterOf(options), uid: object.metadata.uid } as const;
  if (options.check && options.dryRun) {
    warn(`Replaying them on build ${toBuildID}, in a throwaway pod`);
    say((await ask(session, name, options, () => ({ ...request, check: true, dryRun: true }))).message);
    return true;
  }
  return previewAndRun(session, name, options, {
    request: { ...request, check: options.check },
    caution: options.check
      ? `Each is replayed on build ${toBuildID} in a throwaway pod first, and stays if that fails.`
      : `Build ${toBuildID} must be able to replay their histories. A workflow that it cannot replay is stuck until it is moved back; --check moves only those that it can.`,
    question: 'Move them?',
  });
}

export async function unpin(session: Session, name: string, options: UnpinOptions): Promise<boolean> {
  const object = await readWorkerDeployment(session.kube, { namespace: session.namespace, name });
  const buildID = resolveBuild(object, options.build);
  return previewAndRun(session, name, options, {
    request: { verb: 'unpin', buildID, only: filterOf(options), uid: object.metadata.uid },
    caution: `This also removes overrides that no move made. A pinned workflow then stays on build ${buildID}, and an auto-upgrade workflow goes to the current build.`,
    question: 'Unpin them?',
  });
}

async function previewAndRun(
  session: Session,
  name: string,
  options: SweepOptions,
  { request, caution, question }: { request: Request & { verb: 'move' | 'unpin' }; caution: string; question: string },
): Promise<boolean> {
  const { dryRun, yes, wait } = options;
  const preview = await ask(session, name, options, () => ({
    ...request,
    dryRun: true,
    ...(request.verb === 'move' && { check: undefined }),
  }));
  say(preview.message);
  if (!preview.pinned) return true;
  warn(caution);
  if (dryRun) return true;
  if (!yes && !(await confirmed(question)))
    throw new Error(
      `not confirmed, so nothing was ${request.verb === 'move' ? 'moved' : 'changed'}. Answer yes, or pass --yes`,
    );

  const { message, nonce, pinned } = await ask(session, name, options, () => request);
  say(message);
  return !pinned || !wait || followMove(session, name, nonce);
}

/** Resolves to whether it completed. */
async function followMove({ kube, namespace }: Session, name: string, nonce: string): Promise<boolean> {
  let last = '';
  const tell = (line: string, print = say) => {
    if (line !== last) print(line);
    last = line;
  };
  const outcome = await withPatience(0, (signal) =>
    follow<MoveStatus | 'lost'>(
      kube,
      { namespace, name },
      {
        signal,
        onState(object) {
          const progress = object?.status?.move;
          if (!object || progress?.nonce !== nonce) return 'lost';
          const blind = isObserved(object) && object.status?.phase === 'Unknown' ? `. ${object.status.message}` : '';
          tell(`${describeMove(progress)}${blind}`);
          return progress.state === 'Moving' ? undefined : progress;
        },
        onTrouble: ({ message }) => tell(`waiting: ${message}`, warn),
      },
    ),
  );
  const command = (words: string) => `\`shiftboss ${words} ${name} -n ${namespace}\``;
  if (!outcome)
    throw new Error(
      `interrupted. The move goes on: ${command('get')} shows it, and ${command('move --cancel')} stops it`,
    );
  if (outcome === 'lost')
    throw new Error(`the status no longer tells of this move. See kubectl events --for wd/${name} -n ${namespace}`);
  return outcome.state === 'Completed';
}
