import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { ANNOTATION } from '../../../src/api/names.ts';
import { renderData } from '../../../src/plugin/data.ts';
import { renderFrame } from '../../../src/plugin/screen/frame.ts';
import { renderList } from '../../../src/plugin/screen/list.ts';
import { roughly } from '../../../src/view/time.ts';
import { renderTree } from '../../../src/plugin/screen/tree.ts';
import { wantsColour } from '../../../src/plugin/terminal.ts';
import { at, CONTROL, deployment, HOSTILE, NOW, workerDeployment } from './fixtures.ts';

const screen = { now: NOW, width: 80, colour: false };
const rollout = {
  strategy: 'Progressive',
  steps: [
    { rampPercentage: 5, pauseDuration: '10m' },
    { rampPercentage: 25, pauseDuration: '10m' },
    { rampPercentage: 50 },
  ],
  analysis: { failureLimit: 2 },
};
const measured = (result: string, message: string) => ({
  time: at(-12),
  rampPercentage: 25,
  result,
  checks: [{ name: 'workflows', result, message }],
});

function ramping(state: object = {}, spec: object = {}): any {
  const status = {
    phase: 'RollingOut',
    message: 'build v2 at 25%, step 2 of 3',
    targetVersion: { buildID: 'v2', status: 'Ramping', rampPercentage: 25 },
    currentVersion: { buildID: 'v1', status: 'Current' },
    deprecatedVersions: [
      { buildID: 'v0', status: 'Drained', waitingFor: 'sunset.deleteDelay to pass', waitingUntil: at(7300) },
    ],
    rollout: {
      step: { number: 2, of: 3, endsAt: at(252) },
      analysis: { failures: 0, measurements: [measured('Inconclusive', ''), measured('Passed', '0 of 40 failed')] },
      ...state,
    },
    versionCount: 3,
    versionRecords: { limit: 100 },
  };
  const scaler = {
    metadata: { name: 'hpa' },
    spec: { template: { kind: 'HorizontalPodAutoscaler' } },
    status: {
      versions: [
        { buildID: 'v2', resourceName: 'orders-hpa-v2' },
        { buildID: 'v1', applyError: 'forbidden' },
      ],
    },
  };
  return {
    object: workerDeployment(status, { rollout: { ...rollout, ...spec } }),
    deployments: [deployment('v2', 1, 2), deployment('v1', 4), deployment('v0', 0)],
    templates: [scaler],
  };
}

describe('the tree', () => {
  test('shows a ramp', () => {
    expect(`\n${renderTree(ramping(), screen)}`).toBe(`
Name      orders in namespace shop
Phase     RollingOut: build v2 at 25%, step 2 of 3
Strategy  Progressive: 5% for 10m → [25% for 10m] → 50% until promoted → 100%
Ramp      █████░░░░░░░░░░░░░░░ 25%, step 2 of 3, 4m12s left
Analysis  ?✓ Passed 12s ago at 25%; 0 failures, 2 tolerated
          ✓ workflows: 0 of 40 failed
Records   3 of 100 in Temporal
Builds
├─ v2  Ramping, target, 25% of new workflows
│  pods      1/2 ready  orders:v2
│  attached  HorizontalPodAutoscaler orders-hpa-v2
│  next      goes to 50% after this step, if its checks pass
├─ v1  Current, 75% of new workflows
│  pods      4/4 ready  orders:v1
│  attached  HorizontalPodAutoscaler from template hpa failed: forbidden
│  next      drains once v2 is current
└─ v0  Drained
   pods      0/0 ready  orders:v0
   next      waits for sunset.deleteDelay to pass (2h1m left), then it is
             deleted
`);
  });

  test.each([
    [{ paused: true, pausedSince: at(-60) }, {}, /paused for 1m\n[^]*waits for `shiftboss resume orders -n shop`/],
    [{ pausedSince: at(-60) }, { paused: true }, /waits for spec.rollout.paused to be removed/],
    [{ step: { number: 3, of: 3 } }, {}, /3 of 3, until promoted[^]*becomes current on `shiftboss promote orders/],
    [{ step: { number: 2, of: 3, endsAt: at(-5) } }, {}, /step 2 of 3, time is up/],
    [{ step: undefined }, { strategy: 'Manual' }, /waits for `shiftboss promote orders -n shop`/],
  ])('says what a held rollout waits for: %j %j', (state, spec, expected) => {
    expect(renderTree(ramping(state, spec), screen)).toMatch(expected);
  });

  test('keeps the evidence of an abort, and names the way out', () => {
    const view = ramping({
      step: undefined,
      aborted: { time: at(-90), by: 'Analysis', message: '3 measurements failed' },
      analysis: { failures: 3, measurements: [measured('Failed', '21 of 40 failed')] },
    });
    view.object.status.targetVersion = {
      buildID: 'v2',
      status: 'Draining',
      pinnedWorkflows: 2,
      waitingFor: '2 pinned workflows to close',
    };
    const text = renderTree(view, screen);
    expect(text).toContain('Aborted   1m30s ago, by analysis\n          3 measurements failed');
    expect(text).toContain('✗ workflows: 21 of 40 failed');
    expect(text).toMatch(
      /v2 {2}Draining, target, aborted\n[^]*2 pinned workflows to close[^]*shiftboss retry orders -n shop/,
    );
    expect(text).toContain('v1  Current, 100% of new workflows');
    expect(text).not.toContain('Ramp ');
  });

  test('shows what holds a deletion', () => {
    const status = {
      phase: 'Deleting',
      message: 'waiting',
      targetVersion: { buildID: 'v2', status: 'Draining', pinnedWorkflows: 1 },
      versionRecords: { limit: 100, held: [{ buildID: 'v0', heldBy: 'Pollers', message: 'a worker polls it' }] },
    };
    const object = workerDeployment(
      status,
      {},
      { deletionTimestamp: at(-3 * 86_400), finalizers: ['example.com/hold'] },
    );
    const text = renderTree({ object, deployments: [], templates: [] }, screen);
    expect(text).toContain(
      'Deletion  requested 3d ago, under deletionPolicy Drain\n          held by example.com/hold',
    );
    expect(text).toContain('v0 cannot go yet: a worker polls it');
    expect(text).toContain('none: it has no Deployment');
    expect(text).toContain('waits for 1 pinned workflow to close');
  });

  test('shows an attached resource that outlasts its build', () => {
    const view = ramping();
    const copy = {
      kind: 'MachineDeployment',
      resourceName: 'nodes',
      phase: 'Deleting',
      replicas: 2,
      finalizers: ['a/b'],
    };
    view.templates[0].status.versions = [{ buildID: 'old', ...copy }];
    expect(renderTree(view, screen)).toMatch(
      /old {2}Retired\n.*\n.*MachineDeployment nodes, Deleting, 0\/2 ready, held by a\/b\n/,
    );
  });

  test('gives each group a line, and the build that is target and current one branch', () => {
    const build = { buildID: 'v1', status: 'Current' };
    const object = workerDeployment({ phase: 'Running', targetVersion: build, currentVersion: build });
    const deployments = [deployment('v1', 2, 2, 'gpu'), deployment('v1', 1, 1, 'cpu')];
    expect(renderTree({ object, deployments, templates: [] }, screen).split('Builds\n')[1]).toBe(
      '└─ v1  Current, target, 100% of new workflows\n   pods      cpu: 1/1 ready  orders:v1\n             gpu: 2/2 ready  orders:v1\n',
    );
  });

  test('says when it is stale, unseen or incomplete', () => {
    expect(renderTree({ object: workerDeployment({ observedGeneration: -1 }) }, screen)).toMatch(
      /has not seen this object[^]*may not list Deployments[^]*may not list WorkerResourceTemplates/,
    );
    const stale = workerDeployment({ observedGeneration: 1, phase: 'Running' });
    expect(renderTree({ object: stale }, screen)).toContain('out of date');
  });

  test('fits any width, and colour changes nothing else', () => {
    for (let width = 30; width <= 120; width += 5) {
      const plain = renderTree(ramping(), { ...screen, width });
      expect(Math.max(...plain.split('\n').map((line) => line.length))).toBeLessThanOrEqual(width);
      const coloured = renderTree(ramping(), { ...screen, width, colour: true });
      expect(coloured).not.toBe(plain);
      expect(stripVTControlCharacters(coloured).replace(/ +$/gm, '')).toBe(plain);
    }
  });

  test('in a short terminal keeps its top, under the news that it is offline', () => {
    const lines = renderFrame(ramping(), 'refused', { ...screen, height: 6 })
      .trimEnd()
      .split('\n');
    expect(lines.map((line) => line.split(' ')[0])).toEqual(['Offline', 'Name', 'Phase', 'Ramp', 'Analysis', '…']);
  });
});

describe('text from the cluster', () => {
  const poisoned = (value: unknown) =>
    JSON.parse(JSON.stringify(value), (key, field) =>
      typeof field === 'string' && key !== 'strategy' ? field + HOSTILE : field,
    );

  test('reaches no screen as a control character', () => {
    const view = poisoned(ramping({ aborted: { time: at(0), by: 'x', message: 'x', heldOn: 'x' } }));
    const texts = [
      renderFrame(view, HOSTILE, { ...screen, height: Infinity }),
      renderList([view.object], { now: NOW, colour: false, withNamespace: true, wide: true }),
    ];
    for (const text of texts) {
      expect(text).toContain('title');
      expect(text).not.toMatch(CONTROL);
    }
  });

  test('is escaped in JSON and YAML, and reads back the same', () => {
    const unit = fc.constantFrom(...Array.from(`${HOSTILE}\t "\\'#:\u0085é`), 'no', '0644');
    fc.assert(
      fc.property(fc.string({ unit }), (text) => {
        const value = { [`k${text}`]: [text] };
        const [json, yaml] = [renderData(value, 'json'), renderData(value, 'yaml')];
        expect(json + yaml).not.toMatch(CONTROL);
        expect([JSON.parse(json), parse(yaml, { version: '1.1' })]).toEqual([value, value]);
      }),
      { seed: 1, numRuns: 2000 },
    );
  });
});

test('the list lines up, and has no empty cell', () => {
  const objects = [ramping().object, workerDeployment({}, {}, { name: 'new', creationTimestamp: at(-5) })];
  objects[0].metadata.creationTimestamp = at(-90_000);
  expect(`\n${renderList(objects, { now: NOW, colour: false, withNamespace: false, wide: false })}`).toBe(`
NAME     PHASE        CURRENT   TARGET   RAMP   PODS     OLD   AGE
orders   RollingOut   v1        v2       25%    <none>   1     1d1h
new      <none>       <none>    <none>   -      <none>   0     5s
`);
});

test('times have two units at most', () => {
  expect([-5, 0, 59.6, 3601, 3660, 90_061].map((seconds) => roughly(seconds * 1000))).toEqual([
    '0s',
    '0s',
    '1m',
    '1h',
    '1h1m',
    '1d1h',
  ]);
});

test.each([
  [{}, true, true],
  [{}, false, false],
  [{ NO_COLOR: '1', FORCE_COLOR: '1' }, true, false],
  [{ NO_COLOR: '' }, true, true],
  [{ TERM: 'dumb' }, true, false],
  [{ FORCE_COLOR: '1' }, false, true],
])('colour with %j, in a terminal %s: %s', (env, isTerminal, expected) => {
  expect(wantsColour(env, isTerminal)).toBe(expected);
});

describe('workflows on the screen', () => {
  const culprit = { kind: 'ActivityFailing', workflowType: 'order', activityType: 'charge', workflowIDs: ['a/1'] };
  const wide = { ...screen, width: 200 };
  const withStatus = (status: object, state: object = {}) => {
    const view = ramping(state);
    Object.assign(view.object.status, status);
    return view;
  };

  test('show what broke, with links and the command that shows the failure', () => {
    const workflows = [{ buildID: 'v0', open: 9, autoUpgrade: 2, stuck: 3, culprit }];
    const text = renderTree(withStatus({ workflows, temporalURL: 'https://ui/namespaces/default' }), wide);
    expect(text).toMatch(
      /workflows 9 open, 2 auto-upgrade, 3 stuck\s+activity charge of order keeps failing\s+https:\/\/ui\/namespaces\/default\/workflows\/a%2F1\s+temporal workflow describe/,
    );
    expect(text).toContain('https://ui/namespaces/default/worker-deployments/shop%2Forders');
  });

  test('show the share of unversioned workers', () => {
    expect(renderTree(withStatus({ currentVersion: undefined }), wide)).toContain('unversioned  75% of new workflows');
  });

  test('keep the build in trouble in a short terminal, wherever it stands', () => {
    const old = Array.from({ length: 6 }, (_, index) => ({
      buildID: `old${index}`,
      status: 'Draining',
      pinnedWorkflows: 1,
    }));
    const view = withStatus({
      deprecatedVersions: [...old, { buildID: 'oldest', status: 'Draining', outage: 'no pod' }],
    });
    expect(renderFrame(view, undefined, { ...wide, height: 16 })).toMatch(/oldest[^]*outage +no pod/);
  });

  test('leave out an analysis and a move that are over', () => {
    const move = { from: 'v0', to: 'v1', state: 'Completed', total: 1, remaining: 0, endedAt: at(-120) };
    const targetVersion = { buildID: 'v1', status: 'Current' };
    expect(renderTree(withStatus({ move, targetVersion }, { startedAt: at(-600) }), wide)).toMatch(
      /Move .*complete.*ago/,
    );
    expect(renderTree(withStatus({ move, targetVersion }, { startedAt: at(-60) }), wide)).not.toMatch(/Move|Analysis/);
  });

  test("name the build's own image beside that of an override", () => {
    const view = withStatus({ deprecatedVersions: [{ buildID: 'v0', status: 'Draining', override: 'Stalled' }] });
    const base = { spec: { containers: [{ name: 'worker', image: 'orders:original' }] } };
    view.deployments[2].metadata.annotations = { [ANNOTATION.override]: JSON.stringify({ patches: [], base }) };
    expect(renderTree(view, wide)).toContain("Stalled; the build's own image is orders:original, which pods");
  });

  test('say that a build waits for its gate', () => {
    const targetVersion = {
      buildID: 'v2',
      status: 'Inactive',
      testWorkflows: [{ status: 'Running', taskQueue: 'orders' }],
    };
    expect(renderTree(withStatus({ targetVersion }, { step: undefined }), wide)).toContain(
      'waits for its gate to pass',
    );
  });
});
