// Rolls real workers out under traffic and faults, and checks every workflow afterwards. See docs/contributing/fault-run.md.
import { once, setMaxListeners } from 'node:events';
import { Command, InvalidArgumentError } from 'commander';
import { customResourceDefinitions } from '../../src/api/crds.ts';
import { formatDuration, parseDuration } from '../../src/api/duration.ts';
import { parseCount, wholeNumber } from '../../src/plugin/arguments.ts';
import { startSandbox } from '../../src/sandbox/sandbox.ts';
import { messageOf } from '../../src/support/errors.ts';
import { counted, listed } from '../../src/support/text.ts';
import { machine } from '../report.ts';
import { audit } from './audit.ts';
import { Journal } from './journal.ts';
import { processesWith } from './leftovers.ts';
import { watchCluster } from './lookout.ts';
import { Rig } from './rig.ts';
import { scheduleFor } from './schedule.ts';
import { Story } from './story.ts';

const MINUTE_MS = 60_000;
const MOST_ROLLOUTS = 1_000;

const options = new Command('npm run chaos --')
  .option('--seed <number>', 'decides the faults and the kinds of rollout', parseCount, 1)
  .option('--rollouts <count>', 'how many rollouts', wholeNumber(1, MOST_ROLLOUTS), 30)
  .option('--deadline <duration>', 'fail after this long (default: 5m, and 1m for each rollout)', parseDeadline)
  .option('--keep-evidence', 'save the timeline and logs of a run that passes too')
  .parse()
  .opts<{ seed: number; rollouts: number; deadline?: number; keepEvidence?: boolean }>();
const { seed, rollouts, deadline = (5 + rollouts) * MINUTE_MS } = options;
const auditMs = 2 * MINUTE_MS + rollouts * 6_000;

const journal = new Journal();
const ending = new AbortController();
const { signal } = ending;
setMaxListeners(0, signal);
const ended = once(signal, 'abort').then(() => signal.throwIfAborted());
// Awaited once the story runs, which may be after the deadline.
ended.catch(() => {});
setTimeout(() => ending.abort(new Error(`the deadline of ${formatDuration(deadline)} passed`)), deadline).unref();
const fail = (error: unknown) => void journal.violations.push(messageOf(error));

console.log(`Seed ${seed}, ${counted(rollouts, 'rollout')}. ${machine()}`);
const sandbox = await startSandbox({
  manifests: customResourceDefinitions(),
  temporalConfig: { 'history.workflowIdReuseMinimalInterval': undefined },
});
try {
  const rig = await Rig.on(sandbox, (crash) => ending.abort(crash));
  const stops = watchCluster(sandbox.kube, signal, (line) => journal.note(line));
  const story = new Story(rig, journal, signal);
  await Promise.race([ended, story.play(scheduleFor(seed, rollouts))]).catch(fail);
  ending.abort();
  // After a stall too: the histories then show which workflows it caught.
  const checking = audit(story, { witness: rig.witness, stops, journal }, AbortSignal.timeout(auditMs));
  for (const [name, figure] of Object.entries((await checking.catch(fail)) ?? {})) console.log(`${name}: ${figure}`);
  if (journal.violations.length > 0 || options.keepEvidence)
    console.log(`Evidence: ${await journal.saveEvidence(sandbox)}`);
  await rig.close();
} finally {
  await sandbox.stop();
}
for (const pid of await processesWith(sandbox.directory)) fail(`process ${pid} outlived the sandbox`);

const { violations } = journal;
console.log(`${counted(violations.length, 'violation')} in ${formatDuration(Date.now() - journal.startedAt)}`);
if (violations.length > 0) console.error(listed(violations, 20, '\n'));
process.exitCode = violations.length > 0 ? 1 : 0;

function parseDeadline(text: string): number {
  const ms = parseDuration(text);
  if (!ms || ms > 24 * 60 * MINUTE_MS) throw new InvalidArgumentError('Write a duration up to 24h, such as 20m.');
  return ms;
}
