import { createInterface } from 'node:readline';
import type { MoveStatus } from '../../api/old-build-status.ts';
import { isObserved } from '../../model/builds.ts';
import { ask } from '../ask.ts';
import { follow } from '../follow.ts';
import type { MoveOptions } from '../options.ts';
import { describeMove } from '../screen/old-builds.ts';
import type { Session } from '../session.ts';
import { say, warn } from '../terminal.ts';
import { withPatience } from '../timeout.ts';

export async function move(session: Session, name: string, options: MoveOptions): Promise<boolean> {
  const { from, to, timeout } = options;
  if (options.cancel) {
    const { message } = await ask(session, name, timeout, ({ status }) => ({
      verb: 'cancelMove',
      buildID: status?.move?.from ?? '-',
    }));
    say(message);
    return true;
  }
  if (!from || !to) throw new Error('move needs --from and --to, each with a build ID from `shiftboss history`');

  const request = { verb: 'move', buildID: from, toBuildID: to } as const;
  let uid: string | undefined;
  const preview = await ask(session, name, timeout, ({ metadata }) => ({
    ...request,
    dryRun: true,
    uid: (uid = metadata.uid),
  }));
  say(preview.message);
  if (!preview.pinned) return true;
  warn(
    `Build ${to} must be able to replay their histories. Nothing checks that: a workflow that it cannot replay is stuck until it is moved back.`,
  );
  if (options.dryRun) return true;
  if (!options.yes && !(await confirmed()))
    throw new Error('not confirmed, so nothing was moved. Answer yes, or pass --yes');

  const { message, nonce, pinned } = await ask(session, name, timeout, () => ({ ...request, uid }));
  say(message);
  return !pinned || !options.wait || followMove(session, name, nonce);
}

async function confirmed(): Promise<boolean> {
  process.stderr.write('Move them? [y/N] ');
  const lines = createInterface({ input: process.stdin });
  const first = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!process.stdin.isTTY) process.stderr.write('\n');
  return !first.done && /^y(es)?$/i.test(first.value.trim());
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
