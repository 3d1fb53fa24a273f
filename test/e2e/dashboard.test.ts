import { readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { admissionPolicy } from '../../src/api/admission-policy.ts';
import { accessibilityFaults, launchBrowser, runDashboard, scrollsSideways } from '../support/browser.ts';
import { makeOperator } from '../support/chart.ts';
import { eventually } from '../support/eventually.ts';
import { progressive, realWorker, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const MARKUP = '<img src=x onerror="document.title=1"><b>';
const world = useWorld({ manifests: admissionPolicy({ allowed: [], stripMetricPrefix: false }) });
let browser: Browser;
let paused: Tenant;

beforeAll(async () => {
  browser = await launchBrowser();
  world.onStop(() => browser.close());
  paused = await world.tenant('paused');
  await paused.ship(standIn('v1', { PASSWORD: 'old-secret' }), { rollout: progressive([10], [50], [90]) });
  await paused.edit(standIn('v2', { PASSWORD: 'new-secret' }));
  await Promise.all([paused.untilPhase('Paused'), makeOperator(world.sandbox, 'paused', 'night-shift')]);
});

async function start(...flags: string[]) {
  const dashboard = await runDashboard(world.sandbox.kubeconfig, ['--no-open', ...flags]);
  onTestFinished(() => dashboard.stop());
  return dashboard;
}

type Dashboard = Awaited<ReturnType<typeof start>>;

/** The test fails if the page throws, breaks its content policy, calls another origin or is loaded again. */
async function open(url: string) {
  const page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on('request', (one) => !one.url().startsWith(new URL(url).origin) && faults.push(one.url()));
  await page.goto(url);
  page.on('load', () => faults.push('the page was loaded again'));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  return { page, sees: (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor() };
}

/** As a script would call the server. `fetch` would not let the Host be chosen. */
function callDirectly({ origin, token }: Dashboard, path: string, headers: object = {}, body?: object) {
  const options = { method: body ? 'POST' : 'GET', headers: { authorization: `Bearer ${token}`, origin, ...headers } };
  return new Promise<number | undefined>((resolve, reject) => {
    request(origin + path, options, (response) => resolve(response.destroy().statusCode))
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

async function abortOf(tenant: Tenant) {
  const { metadata, status } = await tenant.object();
  return { verb: 'abort', uid: metadata.uid, buildID: status.targetVersion.buildID };
}

test('a bad build is rolled back before the eyes, the page says why, and a workflow ID stays text', async () => {
  const tenant = await world.tenant('bad', { uiURL: 'https://temporal.example.com' });
  const analysis = { interval: '1s', failureLimit: 1, workflows: { minSample: 1 } };
  const v1 = await tenant.ship(standIn('v1'), { rollout: { ...progressive([50, '1h']), analysis } });
  const { page, sees } = await open((await start()).urlOf('/'));
  expect(page.url()).not.toContain('token');
  await page.getByRole('searchbox').fill('bad/');
  await page.getByRole('link', { name: 'orders' }).click();
  await sees(`Build ${v1} is current`);

  const v2 = await tenant.edit(realWorker('v2', { FAIL_ORDERS_PERCENT: '100', TEMPORAL_TASK_QUEUE: tenant.queue }));
  await page.getByRole('img', { name: `50% to ${v2}, 50% to ${v1}` }).waitFor();
  await sees(/m(\d+s)? left/);
  let count = 0;
  await eventually('the abort', async () => {
    const order = () => tenant.start('placeOrder', undefined, tenant.queue, { workflowId: `${MARKUP}${count++}` });
    await Promise.all(Array.from({ length: 5 }, order));
    return (await tenant.object()).status.rollout.aborted;
  });
  await sees(`Build ${v2} was rolled back, because placeOrder fails in activity fulfilOrder`);
  await page.getByRole('img', { name: `New workflows: 100% to ${v1}` }).waitFor();
  await page.getByRole('img', { name: new RegExp(`^${v2}: .*%\\. ${v1}: .*0%\\.$`) }).waitFor();

  const link = page.getByRole('link', { name: MARKUP }).first();
  expect(await link.getAttribute('href')).toContain(`https://temporal.example.com/namespaces/default/workflows/%3Cimg`);
  expect([await page.locator('main img, main b').count(), await page.title()]).toEqual([0, 'orders · Shiftboss']);
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.setViewportSize({ width: 360, height: 700 });
  expect([await accessibilityFaults(page), await scrollsSideways(page)]).toEqual([[], false]);

  await page.goBack();
  await page.getByRole('region', { name: 'Needs a person' }).getByText('aborted', { exact: true }).waitFor();
  expect([new URL(page.url()).search, await page.locator('.row').count()]).toEqual(['?q=bad%2F', 1]);
  expect([await accessibilityFaults(page), await scrollsSideways(page)]).toEqual([[], false]);
  await tenant.abandon();
  await sees('No worker matches');
});

test('an operator promotes a paused step with the keyboard alone, and never a step that they have not seen', async () => {
  const { page, sees } = await open((await start('--as=night-shift', '-n', 'paused,bad')).urlOf('/'));
  await sees('Only in paused');
  const tabTo = async (name: string) => {
    for (let presses = 0; presses < 30; presses++) {
      await page.keyboard.press('Tab');
      if ((await page.evaluate('document.activeElement.textContent')) === name) return page.keyboard.press('Enter');
    }
    throw new Error(`the keyboard does not reach ${name}`);
  };
  await tabTo('orders');
  await sees('Next:');
  await tabTo('Promote');
  await sees('goes from 10% to 50%');
  await page.keyboard.press('Tab');
  await page.keyboard.type("it's flat");
  await sees(`shiftboss promote orders -n paused --as night-shift --reason 'it'\\''s flat'`);
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.keyboard.press('Enter');
  await sees('Accepted.');
  await page.keyboard.press('Escape');
  await sees(/at 50%, step 2 of 3, until/);
  await page
    .getByRole('region', { name: 'History' })
    .getByText(/promote by night-shift \d.*it's flat/)
    .waitFor();

  await page.getByRole('button', { name: 'Promote' }).click();
  await paused.command('promote');
  await paused.untilRamp(90);
  await page.getByRole('dialog').getByRole('button', { name: 'Promote' }).click();
  await sees('It was meant for the step at 50%');
  expect((await paused.routing())?.percentage).toBe(90);
});

test('the values of variables reach the browser only when they are asked for', async () => {
  const dashboard = await start();
  const { page, sees } = await open(dashboard.urlOf('/workers/paused/orders'));
  await sees('env[PASSWORD].value');
  const [to, from] = [(await paused.routing())!.ramping, (await paused.routing())!.current];
  const answer = await fetch(`${dashboard.origin}/api/workers/paused/orders/changes?from=${from}&to=${to}`, {
    headers: { authorization: `Bearer ${dashboard.token}` },
  });
  expect(`${await answer.text()} ${await page.content()}`).not.toContain('-secret');
  await page.getByRole('button', { name: 'Show the values' }).click();
  await sees('new-secret');
});

test('a user who may only read cannot act, nor can a read-only dashboard, also by calling the server', async () => {
  await paused.kubectl('create', 'role', 'viewer', '--verb=get,list,watch', '--resource=workerdeployments');
  await paused.kubectl('create', 'rolebinding', 'viewer', '--role=viewer', '--user=viewer');
  const [viewer, readOnly] = await Promise.all([start('--as=viewer'), start('--read-only')]);
  const { page, sees } = await open(viewer.urlOf('/'));
  await sees('You may not list WorkerDeployments');
  const other = await open(viewer.urlOf('/workers/paused/orders'));
  await other.sees('You may not create RolloutCommands in namespace paused');
  await other.sees('you may not list Deployments');
  await other.page.getByRole('button', { name: 'Abort', disabled: true }).press('Enter');
  expect([await other.page.getByRole('dialog').count(), await accessibilityFaults(page)]).toEqual([0, []]);
  await (await open(readOnly.urlOf('/workers/paused/orders'))).sees('started with --read-only');

  for (const dashboard of [viewer, readOnly])
    for (const command of [await abortOf(paused), { verb: 'freeze' }])
      expect(await callDirectly(dashboard, '/api/workers/paused/orders/commands', {}, command)).toBe(403);
  const { rollout, freeze } = (await paused.object()).status;
  expect([rollout.aborted, freeze]).toEqual([undefined, undefined]);
});

test('the server answers only its own page, on loopback, and the address given to the browser works once', async () => {
  const [opener, opened] = ['opener', 'opened'].map((name) => join(world.sandbox.directory, name));
  writeFileSync(opener!, `#!/bin/sh\necho "$1" > '${opened}'\n`, { mode: 0o700 });
  const dashboard = await runDashboard(world.sandbox.kubeconfig, [], { BROWSER: opener! });
  world.onStop(() => dashboard.stop());
  const [path, abort] = ['/api/workers/paused/orders/commands', await abortOf(paused)];
  expect({
    own: await callDirectly(dashboard, '/api/fleet'),
    wrongToken: await callDirectly(dashboard, '/api/fleet', { authorization: 'Bearer guess' }),
    otherHost: await callDirectly(dashboard, '/', { host: 'rebound.example', origin: 'http://rebound.example' }),
    otherOrigin: await callDirectly(dashboard, path, { origin: 'http://127.0.0.1:1' }, abort),
    byGet: await callDirectly(dashboard, `${path}?${new URLSearchParams(abort).toString()}`),
    unbound: await callDirectly(dashboard, path, {}, { ...abort, uid: undefined }),
    otherFile: await callDirectly(dashboard, '/..%2Fshiftboss.js'),
  }).toEqual({ own: 200, wrongToken: 401, otherHost: 403, otherOrigin: 403, byGet: 404, unbound: 400, otherFile: 404 });
  expect((await fetch(dashboard.origin)).headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self';/,
  );
  const elsewhere = connect(Number(new URL(dashboard.origin).port), '127.0.0.2');
  expect(await new Promise((resolve) => elsewhere.on('error', resolve).on('connect', resolve))).toBeInstanceOf(Error);

  const launchURL = await eventually('the browser to be opened', () => readFileSync(opened!, 'utf8').trim());
  expect(launchURL).not.toContain(dashboard.token);
  const first = await open(launchURL);
  await first.sees('Needs a person');
  await (await open(launchURL)).sees('no valid token');
  expect(await dashboard.stop()).toBe(0);
  await first.sees('The dashboard does not answer');
});

test('both pages say that the API server is away, and recover when it is back', async () => {
  const dashboard = await start();
  const pages = [await open(dashboard.urlOf('/')), await open(dashboard.urlOf('/workers/paused/orders'))];
  for (const { sees } of pages) await sees(/step \d of 3/);
  await world.sandbox.apiServer.stop();
  for (const { sees } of pages) await sees('may be out of date');
  await pages[1]!.page.getByRole('button', { name: 'Abort', disabled: true }).waitFor();
  await world.sandbox.apiServer.start();
  await eventually('the abort', async () => (await paused.shiftboss('abort', ['--timeout=2m'])).code === 0);
  for (const { page, sees } of pages) {
    await sees(/is aborted/);
    await page.getByText('may be out of date').waitFor({ state: 'detached' });
  }
});
