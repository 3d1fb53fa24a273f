// How soon the dashboard shows a fleet of 300, and a change in it, in a real browser on the real sandbox.
import { setTimeout as delay } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { parseKey } from '../src/kube/objects.ts';
import { namespaces } from '../src/kube/resources.ts';
import { workerDeployments } from '../src/model/resources.ts';
import { launchBrowser, runDashboard } from '../test/support/browser.ts';
import { progressive, standIn } from '../test/support/specs.ts';
import { World } from '../test/support/world.ts';
import { machine, summary } from './report.ts';

const SIZE = 300;
const PER_NAMESPACE = 30;
const SAMPLES = 20;
const TARGET_MS = 1_000;

/** Runs in the page. Notes when the first row arrives from the server, and gives the time of the frame that shows something. */
const PROBES = `
  const parse = JSON.parse;
  JSON.parse = (text) => {
    if (text.includes('"changed":[{')) window.dataAt ??= Date.now();
    return parse(text);
  };
  window.shownAt = (holds) => new Promise((resolve) => {
    // A timer that is set in a frame's callback fires once that frame is painted.
    const look = () => (holds() ? setTimeout(() => resolve(Date.now())) : requestAnimationFrame(look));
    requestAnimationFrame(look);
  });
  window.firstPaint = shownAt(() => document.querySelectorAll('.row').length === ${SIZE});
`;

const keys = Array.from({ length: SIZE }, (_, index) => `team-${Math.floor(index / PER_NAMESPACE)}/worker-${index}`);
const world = new World();
const browser = await launchBrowser();
try {
  await world.start();
  await createFleet();
  const dashboard = await runDashboard(world.sandbox.kubeconfig);
  world.onStop(() => dashboard.stop());

  const [afterData, afterOpening] = [[], []] as [number[], number[]];
  for (let sample = 0; sample < SAMPLES; sample++) {
    const page = await newPage();
    const openedAt = Date.now();
    await page.goto(dashboard.urlOf('/'));
    const paintedAt = await page.evaluate<number>('firstPaint');
    afterData.push(paintedAt - (await page.evaluate<number>('dataAt')));
    afterOpening.push(paintedAt - openedAt);
    await page.close();
  }
  const page = await newPage();
  await page.goto(dashboard.urlOf('/'));
  const inFleet = await timeChanges(page, (sample) => keys[sample * 14] ?? '');
  await page.goto(dashboard.urlOf(`/workers/${keys[1]}`));
  const inWorker = await timeChanges(page, () => keys[1] ?? '');

  console.log(`${machine()}; Chromium ${browser.version()}`);
  const results = {
    'First paint after the data': afterData,
    'A change, in the fleet': inFleet,
    "A change, on a worker's page": inWorker,
  };
  for (const [name, samples] of Object.entries(results)) console.log(`${name}: ${summary(samples, TARGET_MS)}`);
  console.log(`First paint after opening the address: ${summary(afterOpening, TARGET_MS).replace(/ \(.*/, '')}`);
  if (
    Object.values(results)
      .flat()
      .some((ms) => ms > TARGET_MS)
  )
    process.exitCode = 1;
} finally {
  await browser.close();
  await world.stop();
}

async function newPage(): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.addInitScript(PROBES);
  return page;
}

/** The controller makes one status at rest and one in mid-ramp, and is stopped. Every fifth object gets the second. */
async function createFleet(): Promise<void> {
  const { kube } = world.sandbox;
  const model = await world.tenant('model');
  for (const tag of ['v1', 'v2', 'v3', 'v4']) await model.ship(standIn(tag));
  const atRest = await kube.get(workerDeployments, model);
  await model.edit(standIn('v5'), { rollout: progressive([10], [50]) });
  await model.untilPhase('Paused');
  const inRamp = await kube.get(workerDeployments, model);
  await model.abandon();
  await world.killController();
  for (const [index, key] of keys.entries()) {
    const { namespace, name } = parseKey(key);
    const { spec, status } = (index % 5 === 0 ? inRamp : atRest) ?? {};
    if (index % PER_NAMESPACE === 0) await kube.create(namespaces, {}, { metadata: { name: namespace } });
    await kube.create(workerDeployments, { namespace }, { metadata: { name }, spec });
    await kube.patch(workerDeployments, { namespace, name, subresource: 'status' }, { status });
  }
}

/** From just before a status is written until a frame shows it. Each change moves its row to the top group. */
async function timeChanges(page: Page, keyFor: (sample: number) => string): Promise<number[]> {
  const samples = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    await delay(700);
    const message = `Change number ${sample} is here`;
    const shown = page.evaluate<number>(`shownAt(() => document.body.textContent.includes('${message}'))`);
    const writtenAt = Date.now();
    const target = { ...parseKey(keyFor(sample)), subresource: 'status' };
    await world.sandbox.kube.patch(workerDeployments, target, { status: { phase: 'Degraded', message } });
    samples.push((await shown) - writtenAt);
  }
  return samples;
}
