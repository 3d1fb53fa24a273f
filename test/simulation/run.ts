import { fork } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Command } from 'commander';
import { wholeNumber } from '../../src/plugin/arguments.ts';
import { loadSimulation } from './bundle.ts';
import type { Failure } from './search.ts';
import { summaryOf } from './summary.ts';
import { addTo, HAPPENINGS, type Tally } from './tally.ts';

const BATCH = 20;
const PROGRESS_EVERY = 5_000;

const options = new Command('npm run simulate --')
  .description('Plays random histories against the controller, and checks its promises.')
  .option('--count <n>', 'how many histories to play', wholeNumber(1), 100_000)
  .option('--seed <n>', 'the seed of the first history; the others follow it (default: random)', wholeNumber(0))
  .option('--seconds <n>', 'hands out no more histories after this long', wholeNumber(1))
  .option('--jobs <n>', 'how many processes play them', wholeNumber(1), availableParallelism())
  .option('--replay <seed>', 'traces one history, shrunk first if it fails', wholeNumber(0))
  .parse()
  .opts();

const passed =
  options.replay === undefined ? await simulate(options.seed ?? randomInt(1e8)) : await replay(options.replay);
process.exitCode = passed ? 0 : 1;

async function simulate(firstSeed: number) {
  const { count, jobs, seconds = Infinity } = options;
  const endsAt = Date.now() + seconds * 1000;
  const total = { handedOut: 0, played: 0, cpuMs: 0, tally: {} as Tally, failures: [] as Failure[] };
  console.log(`Playing ${count} histories from seed ${firstSeed}, in ${jobs} process${jobs > 1 ? 'es' : ''}`);

  const work = async () => {
    // Nearly all that a history allocates dies young.
    const execArgv = [...process.execArgv, '--max-semi-space-size=64'];
    const worker = fork(new URL('worker.ts', import.meta.url), { execArgv });
    worker.on(
      'exit',
      (code, signal) => code !== 0 && worker.emit('error', new Error(`a worker ended: ${signal ?? code}`)),
    );
    await once(worker, 'message');
    let cpuMs = 0;
    while (total.handedOut < count && Date.now() < endsAt) {
      const batch = { firstSeed: firstSeed + total.handedOut, count: Math.min(BATCH, count - total.handedOut) };
      total.handedOut += batch.count;
      worker.send(batch);
      const [answer] = await once(worker, 'message');
      cpuMs = answer.cpuMs;
      total.played += answer.found.played;
      total.failures.push(...answer.found.failures);
      for (const { seed, of } of answer.found.failures) console.log(`Seed ${seed} violates ${of}`);
      addTo(total.tally, answer.found.tally);
      if (total.played % PROGRESS_EVERY === 0) console.log(`${total.played} played`);
    }
    total.cpuMs += cpuMs;
    worker.disconnect();
  };
  await Promise.all(Array.from({ length: jobs }, work));

  for (const what of HAPPENINGS) console.log(`${String(total.tally[what]).padStart(10)} ${what}`);
  console.log(`${total.played} histories, at ${(total.cpuMs / total.played).toFixed(1)} ms of CPU each`);
  console.log(total.failures.length === 0 ? 'No promise was broken' : summaryOf(total.failures));
  return total.failures.length === 0;
}

async function replay(seed: number) {
  const { historyOf, play, shrink } = await loadSimulation();
  const { violation } = await play(historyOf(seed));
  const history = violation ? await shrink({ seed, ...violation }) : historyOf(seed);
  const trace = [history.setup, ...history.steps].map((part) => JSON.stringify(part));
  await play(history, trace);
  console.log(trace.join('\n'));
  return !violation;
}
