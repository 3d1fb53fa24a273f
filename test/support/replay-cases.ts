import { existsSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { forEachAtOnce } from '../../src/support/concurrency.ts';
import { replayScene, type Sdk, type Stage } from './replay-scene.ts';
import { startTemporalAlone, type TemporalAlone } from './temporal-alone.ts';

/** By `EDIT/STAGE`, which is the run's workflow ID: the cause that the check must find. */
function expectedOf(sdk: Sdk): Record<string, string> {
  const isGo = sdk === 'go';
  const atEveryStage = (edit: string, cause: string) =>
    Object.fromEntries(['waiting', 'sleeping', 'closed'].map((stage) => [`${edit}/${stage}`, cause]));
  return {
    ...atEveryStage('same', 'replays'),
    ...atEveryStage('patched', 'replays'),
    'timerFirst/waiting': 'mismatch',
    'renamed/waiting': 'mismatch',
    'lastReplaced/sleeping': 'mismatch',
    'lastRemoved/sleeping': 'mismatch',
    'addedAfterLast/sleeping': 'extraCommand',
    'addedToQuietTask/waiting': 'extraCommand',
    'returnsEarly/waiting': isGo ? 'endsEarly' : 'extraCommand',
    'failsEarly/waiting': isGo ? 'endsEarly' : 'extraCommand',
    'failsEarly/sleeping': isGo ? 'endsEarly' : 'mismatch',
    'throws/waiting': 'throws',
    'legacy/waiting': 'unknownType',
    'localAtEnd/waiting': 'replays',
    // What the check cannot see.
    'closingTask/closed': isGo ? 'replays' : 'mismatch',
    'argument/sleeping': 'replays',
  };
}

export const causesIn = (json: string) =>
  Object.fromEntries(JSON.parse(json).findings.map(({ workflowID, cause }: any) => [workflowID, cause]));

/** One Temporal server for the test file. */
export function useTemporalAlone() {
  const temporal = {} as TemporalAlone;
  beforeAll(async () => void Object.assign(temporal, await startTemporalAlone()));
  afterAll(() => temporal.stop());
  return temporal;
}

/** Workflow IDs are unique across a namespace, so each SDK adds its name. */
export function testEveryEdit(temporal: TemporalAlone, sdks: Sdk[]) {
  test.for(sdks)('in %s, each edit gets its result, and nothing real is touched', async (sdk) => {
    const scene = await replayScene(temporal, sdk, sdk);
    const expected = Object.entries(expectedOf(sdk)).map(([id, cause]) => [`${id}/${sdk}`, cause] as const);
    await forEachAtOnce(expected, 5, async ([id]) => {
      const [edit, stage] = id.split('/');
      await scene.order(id, stage as Stage, edit === 'legacy' ? 'legacy' : 'order');
    });
    await scene.untilListed("TemporalWorkflowVersioningBehavior = 'AutoUpgrade'", expected.length);
    await scene.stopFirstBuild();
    const histories = () => Promise.all(expected.map(([id]) => scene.client.workflow.getHandle(id).fetchHistory()));
    const before = await histories();

    const { out, err, code } = await scene.replay(['--query', `TaskQueue = '${sdk}'`, '-o', 'json'], { EDITED: '1' });
    const failing = expected.filter(([, cause]) => cause !== 'replays');
    expect(out, err).not.toBe('');
    expect(causesIn(out)).toEqual(Object.fromEntries(failing));
    const report = JSON.parse(out);
    expect([code, report.counts.Compatible]).toEqual([1, expected.length - failing.length]);
    expect(report.sdk).toContain(`temporal-${sdk}`);
    expect(out + err).not.toContain('hunter2');
    expect([await histories(), existsSync(scene.marks), await scene.builds()]).toEqual([before, false, ['v1']]);
  });
}

export function testUnusualWorkers(temporal: TemporalAlone, sdk: 'python' | 'go') {
  async function withTwoRuns(name: string, variables: Record<string, string>) {
    const scene = await replayScene(temporal, sdk, name, variables);
    const [good, bad] = [`same/${name}`, `timerFirst/${name}`];
    await Promise.all([scene.order(good, 'sleeping'), scene.order(bad, 'sleeping')]);
    await scene.untilListed("TemporalWorkflowVersioningBehavior = 'AutoUpgrade'", 2);
    await scene.stopFirstBuild();
    const causes = async (more: object) =>
      causesIn((await scene.replay(['--deployment', name, '-o', 'json'], { EDITED: '1', ...more })).out);
    return { causes, good, bad };
  }

  test(`in ${sdk}, an encrypting codec works with the worker's key alone, and a lost key is caught`, async () => {
    const { causes, good, bad } = await withTwoRuns(`${sdk}-codec`, { CODEC_KEY: 'one' });
    // Go encrypts even the failure that means a pass.
    expect(await causes({})).toEqual({ [bad]: 'mismatch', ...(sdk === 'go' && { [good]: 'queryOnly' }) });
    expect(await causes({ CODEC_KEY: 'another' })).toMatchObject({ [good]: 'throws' });
  });

  test(`in ${sdk}, a worker that fails workflows on non-determinism is read the same`, async () => {
    const { causes, bad } = await withTwoRuns(`${sdk}-failing`, { FAIL_WORKFLOWS: '1' });
    expect(await causes({})).toEqual({ [bad]: 'mismatch' });
  });
}
