// Makes the README's screenshot again, on the real sandbox. With a directory, it also saves every state of the dashboard
// there, at both widths and in both themes, for a person to look at. It fails if axe finds a fault in any of them.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { admissionPolicy } from '../../src/api/admission-policy.ts';
import { accessibilityFaults, launchBrowser, runDashboard, scrollsSideways } from '../support/browser.ts';
import { World } from '../support/world.ts';
import { stageGallery } from './gallery.ts';

const README_PICTURE = 'docs/images/dashboard.png';
const SIZES = { wide: { width: 1280, height: 800 }, phone: { width: 375, height: 740 } };
const WORKERS = [
  'shop/checkout',
  'shop/orders',
  'shop/emails',
  'shop/search',
  'payments/billing',
  'payments/ledger',
  'payments/fraud',
  'reports/exports',
];

const [directory] = process.argv.slice(2);
const world = new World({ manifests: admissionPolicy({ allowed: [], stripMetricPrefix: false }) });
const browser = await launchBrowser();
try {
  await world.start();
  const page = await browser.newPage({ viewport: SIZES.wide, reducedMotion: 'reduce' });
  const dashboard = await dashboardWith();
  if (directory) await visit(page, dashboard.urlOf('/'), 'no WorkerDeployments yet', 'empty');
  await stageGallery(world);

  await page.goto(dashboard.urlOf('/workers/shop/orders'));
  await page.getByText('What broke').waitFor();
  await page.setViewportSize({ width: 1280, height: 1160 });
  await page.emulateMedia({ colorScheme: 'light' });
  await page.screenshot({ path: README_PICTURE });
  if (directory) await saveEveryState(page, dashboard);
} finally {
  await browser.close();
  await world.stop();
}

async function dashboardWith(...flags: string[]) {
  const dashboard = await runDashboard(world.sandbox.kubeconfig, ['--no-open', ...flags]);
  world.onStop(() => dashboard.stop());
  return dashboard;
}

async function saveEveryState(page: Page, dashboard: Awaited<ReturnType<typeof dashboardWith>>) {
  await visit(page, dashboard.urlOf('/'), 'inventory', 'fleet');
  await visit(page, dashboard.urlOf('/?q=nothing'), 'No worker matches', 'no-match');
  for (const worker of WORKERS)
    await visit(page, dashboard.urlOf(`/workers/${worker}`), 'Next:', worker.replace('/', '-'));
  await visit(page, dashboard.urlOf('/workers/shop/gone'), 'does not exist', 'missing');

  await page.goto(dashboard.urlOf('/workers/payments/billing'));
  await page.getByRole('button', { name: 'Promote' }).click();
  await page.getByLabel('Reason').fill('error rates are flat');
  await save(page, 'confirmation', false);
  await page.keyboard.press('Enter');
  await page.getByText('Accepted.').waitFor();
  await save(page, 'answer', false);

  const [readOnly, stranger] = [await dashboardWith('--read-only'), await dashboardWith('--as=stranger')];
  await visit(page, readOnly.urlOf('/workers/shop/checkout'), '--read-only', 'read-only');
  await visit(page, stranger.urlOf('/'), 'You may not list', 'forbidden-fleet');
  await visit(page, stranger.urlOf('/workers/shop/orders'), 'You may not read', 'forbidden-worker');
  await visit(page, `${stranger.origin}/#token=stale`, 'no valid token', 'locked');

  await page.route('**/api/fleet', () => {});
  await visit(page, dashboard.urlOf('/'), 'Reading the cluster', 'loading');
  await page.unroute('**/api/fleet');
  await page.goto(dashboard.urlOf('/workers/shop/checkout'));
  await page.getByText('Next:').waitFor();
  await world.sandbox.apiServer.stop();
  await page.getByText('may be out of date').waitFor();
  await save(page, 'offline-worker');
  await visit(page, dashboard.urlOf('/'), 'may be out of date', 'offline-fleet');
  await world.sandbox.apiServer.start();
}

async function visit(page: Page, url: string, text: string, name: string) {
  await page.goto('about:blank');
  await page.goto(url);
  await page.getByText(text).first().waitFor();
  await page.getByText('Comparing…').waitFor({ state: 'detached' });
  await save(page, name);
}

async function save(page: Page, name: string, fullPage = true) {
  mkdirSync(directory!, { recursive: true });
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    for (const [width, size] of Object.entries(SIZES)) {
      const file = `${name}.${width}.${colorScheme}.png`;
      await page.setViewportSize(size);
      await page.screenshot({ path: join(directory!, file), fullPage });
      const faults = [
        ...(await accessibilityFaults(page)),
        ...((await scrollsSideways(page)) ? ['it scrolls sideways'] : []),
      ];
      for (const fault of faults) console.error(`${file}: ${fault}`);
      if (faults.length > 0) process.exitCode = 1;
    }
  }
}
