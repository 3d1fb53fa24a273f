// Measures the controller's memory while one object gets many edits of a large template, and after a restart.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { eventually } from '../test/support/eventually.ts';
import { NO_DELAYS, standIn } from '../test/support/specs.ts';
import { World } from '../test/support/world.ts';

const EDITS = 63;
const TEMPLATE_BYTES = 450_000;
/** The limit on annotations is lower than that on a template, and that on one variable is the kernel's. */
const VARIABLES = 10;
const SETTLE_MS = 45_000;

const world = new World({ controllerFlags: ['--log-level=info'] });

function megabytes() {
  const kibibytes = execFileSync('ps', ['-o', 'rss=', '-p', String(world.controller.pid)], { timeout: 10_000 });
  return Math.round(Number(kibibytes) / 1024);
}

function largeTemplate(edit: number) {
  const value = () => randomBytes(TEMPLATE_BYTES / VARIABLES / 2).toString('hex');
  const variables = Array.from({ length: VARIABLES }, (_, index) => [`LARGE_${index}`, value()] as const);
  return standIn(`v${edit}`, Object.fromEntries(variables));
}

await world.start();
let peak = 0;
const sampling = setInterval(() => {
  peak = Math.max(peak, megabytes());
}, 500);
try {
  const tenant = await world.tenant('large');
  const fields = { revisionHistoryLimit: 100, sunset: NO_DELAYS };
  for (let edit = 1; edit <= EDITS; edit++) {
    await tenant.ship(largeTemplate(edit), fields);
    if (edit % 21 === 0 || edit === 1) console.log(`After ${edit} edits: ${megabytes()} MiB, and at most ${peak}`);
  }
  await eventually('the old builds to go', async () => (await tenant.deployments()).length === 1);
  await delay(SETTLE_MS);
  console.log(`Settled, with ${(await tenant.revisions()).length} revisions: ${megabytes()} MiB, and at most ${peak}`);

  clearInterval(sampling);
  await world.killController();
  await world.startController();
  peak = 0;
  for (const until = Date.now() + SETTLE_MS; Date.now() < until; await delay(250)) peak = Math.max(peak, megabytes());
  console.log(`After a restart: ${megabytes()} MiB, and at most ${peak}`);
} finally {
  clearInterval(sampling);
  await world.stop();
}
