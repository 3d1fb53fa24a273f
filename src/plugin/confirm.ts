import { createInterface } from 'node:readline';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { describeRejection, rejectionOf } from '../model/history.ts';
import { warn } from './terminal.ts';

export async function confirmed(question: string): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin });
  const first = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!process.stdin.isTTY) process.stderr.write('\n');
  return !first.done && /^y(es)?$/i.test(first.value.trim());
}

/** Warns of a goal that was judged bad. A person at a terminal must also confirm it, and a script goes on. */
export async function cautionIfRejected({ status }: WorkerDeployment, buildID: string, mayAsk: boolean): Promise<void> {
  const rejection = rejectionOf(status?.history, buildID);
  if (!rejection) return;
  const evidence = status?.history?.rollouts.findLast((rollout) => rollout.buildID === buildID)?.evidence;
  warn(`Warning: ${describeRejection(rejection)}${evidence ? `: ${evidence}` : ''}`);
  if (mayAsk && process.stdin.isTTY && !(await confirmed('Use that build all the same?')))
    throw new Error('not confirmed, so nothing was sent. Answer yes, or pass --yes');
}
