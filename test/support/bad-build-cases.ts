import { expect } from 'vitest';
import { type FLAWS, type Sdk, startSleepers, type Traffic, underTraffic, workerWith } from './bad-builds.ts';
import { progressive } from './specs.ts';
import type { Tenant } from './tenant.ts';

type FlawName = keyof typeof FLAWS;
type Case = (tenant: Tenant, sdk: Sdk) => Promise<void>;

const UNTIL_JUDGED_MS = 240_000;

/** Only the times differ from the default analysis. */
async function rampUp(tenant: Tenant, sdk: Sdk, [before, after]: FlawName[], workflows = {}, sleeping = 0) {
  const rollout = { ...progressive([50, '15s']), analysis: { interval: '3s', maxWait: '10s', workflows } };
  const v1 = await tenant.ship(await workerWith(tenant, sdk, 'v1', before), { rollout });
  const sleepers = await startSleepers(tenant, sleeping);
  await tenant.edit(await workerWith(tenant, sdk, 'v2', after));
  await tenant.untilRamp(50);
  return { v1, sleepers };
}

function untilJudged(tenant: Tenant, test: (status: any) => unknown, traffic?: Traffic) {
  const isOver = (status: any) => test(status) || status.rollout.aborted || status.phase === 'Running';
  return underTraffic(tenant, () => tenant.until('a verdict', isOver, UNTIL_JUDGED_MS), traffic);
}

/** The abort names what broke, in the status, its Event and `get`, and none of them quotes the failure. */
async function expectAbort(tenant: Tenant, v1: string, words: string, culprit: object, traffic?: Traffic) {
  const { rollout, message } = await untilJudged(tenant, () => false, traffic);
  expect([rollout.aborted?.by, rollout.analysis.culprit], message).toMatchObject(['Analysis', culprit]);
  await tenant.until('the ramp to be cleared', (status) => !status.targetVersion.rampPercentage);
  expect(await tenant.routing()).toMatchObject({ current: v1, ramping: undefined });
  const events = await tenant.events();
  const screen = (await tenant.shiftboss('get')).out;
  for (const text of [message, events.find(({ reason }) => reason === 'RolloutAborted').message, screen]) {
    expect(text).toContain(words);
    expect(text).toContain(`--workflow-id=${rollout.analysis.culprit.workflowIDs[0]}`);
  }
  expect(JSON.stringify([tenant.statuses(), events, screen, tenant.world.controllerLog()])).not.toContain('hunter2');
}

const lastCheck = (status: any) => status.rollout.analysis?.measurements.at(-1).checks[0];

/** What the default analysis must make of each kind of build, with real workers. */
export const CASES = {
  async 'cannot replay open workflows'(tenant, sdk) {
    // No new workflow fails, and the sample is never reached.
    const { v1, sleepers } = await rampUp(tenant, sdk, ['none', 'unpatchedTimer'], { minSample: 1000 }, 24);
    const culprit = { kind: 'NonDeterministic', workflowType: 'followOrder' };
    await expectAbort(tenant, v1, 'followOrder cannot be replayed', culprit, { sleepers, everyMs: 400 });
    const woken = sleepers.slice(0, 8);
    expect(await Promise.all(woken.map((handle) => handle.result()))).toEqual(woken.map(() => v1));
  },

  async 'retries an activity for ever'(tenant, sdk) {
    const { v1 } = await rampUp(tenant, sdk, ['none', 'wrongPassword']);
    const words = 'activity fulfilOrder of placeOrder keeps failing with PermissionError';
    await expectAbort(tenant, v1, words, { kind: 'ActivityFailing', activityType: 'fulfilOrder' });
  },

  async 'has an activity time out for ever'(tenant, sdk) {
    const { v1 } = await rampUp(tenant, sdk, ['none', 'timesOut']);
    await expectAbort(tenant, v1, 'keeps timing out', { kind: 'ActivityTimingOut' }, { everyMs: 400 });
  },

  async 'completes far fewer, with no error'(tenant, sdk) {
    await rampUp(tenant, sdk, ['none', 'hangs']);
    const status = await untilJudged(tenant, ({ phase }) => phase === 'Paused');
    expect(status.message).toMatch(/no verdict.*only 0 of \d+ placeOrder workflows completed, against \d+ of \d+/);
  },

  async 'is ten times as slow'(tenant, sdk) {
    await rampUp(tenant, sdk, ['none', 'slow']);
    const status = await untilJudged(tenant, () => false);
    expect(status.phase).toBe('Running');
    expect(lastCheck(status).message).toMatch(/but placeOrder takes [\d.]+ times as long/);
  },

  async 'is ten times as slow, under maxSlowdown'(tenant, sdk) {
    const { v1 } = await rampUp(tenant, sdk, ['none', 'slow'], { maxSlowdown: 2 });
    await expectAbort(tenant, v1, 'placeOrder is slow', { kind: 'Slow' });
  },

  async 'throws in every first task'(tenant, sdk) {
    const { v1 } = await rampUp(tenant, sdk, ['none', 'throws']);
    // The TypeScript SDK tells Temporal the class of such an error only inside its stack, which is never read.
    const words = `workflow task of placeOrder keeps failing${sdk === 'python' ? ' with TypeError' : ','}`;
    await expectAbort(tenant, v1, words, { kind: 'TaskFailing' });
  },

  async 'is good, with only workflows that stay open'(tenant, sdk) {
    await rampUp(tenant, sdk, ['none', 'none']);
    const status = await untilJudged(tenant, () => false, { type: 'holdOrder' });
    expect([status.phase, lastCheck(status)]).toMatchObject([
      'Running',
      { result: 'Passed', target: { completed: 0 } },
    ]);
  },

  async 'shares an outage with the current build'(tenant, sdk) {
    await rampUp(tenant, sdk, ['wrongPassword', 'wrongPassword']);
    const status = await untilJudged(tenant, ({ phase }) => phase === 'Paused');
    expect([status.message, status.rollout.aborted]).toEqual([
      expect.stringContaining('both builds are failing'),
      undefined,
    ]);
  },
} satisfies Record<string, Case>;
