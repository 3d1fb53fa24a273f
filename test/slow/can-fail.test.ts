import { expect, test } from 'vitest';
import { loadSimulation, type Mutation } from '../simulation/bundle.ts';
import type { History, Setup } from '../simulation/history.ts';
import { PLAIN } from '../simulation/scenario.ts';

const WITHOUT: Record<string, Mutation & { breaks: string; matters?: (setup: Setup) => boolean }> = {
  'the pinned check': {
    file: 'src/plan/retirement/sunset.ts',
    from: 'if (count.value > 0) return',
    to: 'if (false) return',
    breaks: 'promise 1',
  },
  'the count of auto-upgrade workflows': {
    file: 'src/plan/deletion/auto-upgrade.ts',
    from: 'if (all.value.open === 0) return',
    to: 'if (true) return',
    breaks: 'promise 1',
  },
  'the readiness check': {
    file: 'src/plan/rollout/readiness.ts',
    from: 'if (pending.length === 0) return undefined;',
    to: 'return undefined;',
    breaks: 'promise 2',
  },
  'the Event for a new fault': {
    file: 'src/status/transitions.ts',
    from: "if (verdict.reason === 'RolloutAborted') return [];",
    to: 'return [];',
    breaks: 'promise 3',
  },
  'a build ID that is the same in every release': {
    file: 'src/plan/core/target.ts',
    from: 'if (customBuildID) return customBuildID;',
    to: "return customBuildID ?? templateHash(groups[0].template).slice(0, 8) + snapshot.settings.version.replace('.', '-');",
    breaks: 'promise 4',
    matters: ({ customBuildIDs, grouped }) => !customBuildIDs && !grouped,
  },
  "the wait for a step's end": {
    file: 'src/plan/rollout/ramp.ts',
    from: 'if (!timeIsUp || !stage.measured)',
    to: 'if (false)',
    breaks: 'promise 5',
  },
  'the check for another manager': {
    file: 'src/plan/core/routing.ts',
    from: 'const manager = temporal?.manager;',
    to: 'const manager = undefined;',
    breaks: 'promise 6',
  },
  "credentials from the object's own namespace": {
    file: 'src/controller/worker-deployment/reconciler.ts',
    from: 'keysFor(object.metadata.namespace,',
    to: "keysFor('shop',",
    breaks: 'promise 7',
    matters: ({ neighbour }) => neighbour,
  },
  'the check for an unchanged status': {
    file: 'src/controller/worker-deployment/report.ts',
    from: 'if (isSameJson(status, reported)) return {};',
    to: '',
    breaks: 'promise 8',
  },
  'the memory of the current build': {
    file: 'src/plan/core/loss.ts',
    from: 'if (known.deletion) return undefined;',
    to: 'return undefined;',
    breaks: 'promise 9',
  },
  'the check for a server that cannot wake a build': {
    file: 'src/plan/workers/autoscaling/autoscale.ts',
    from: 'if (temporal.serverBefore130)',
    to: 'if (false)',
    breaks: 'promise 1',
    matters: ({ server, replicas }) => server.release === '1.29' && replicas === 'backlog',
  },
  'a method of the model': {
    file: 'test/simulation/model/temporal-gateway.ts',
    from: 'countPinned: (',
    to: 'renamed: (',
    breaks: 'model',
  },
};

test.for(Object.entries(WITHOUT))('without %s, a history fails', async ([, mutation]) => {
  const { search } = await loadSimulation(mutation);
  const { failures } = await search(1, 1_000, { matters: mutation.matters });
  expect(failures).toMatchObject([{ of: mutation.breaks }]);
});

// A hold that has stood for a while and then a loss are too rare together for a thousand seeds, so this one is written out.
test('without the recall of a verdict, a history fails', async () => {
  const file = 'src/plan/rollout/holds.ts';
  const mutation = { file, from: 'if (!target || deletion) return timeOf(reported);', to: 'return timeOf(reported);' };
  const history: History = {
    setup: { ...PLAIN, headStartMs: 8_000, rollout: 'heldRamp' },
    steps: [
      [{ ms: 0 }, 'ship', ['v2', false]],
      [{ ms: 15_000 }, 'command', 'abort'],
      [{ ms: 70_000 }, 'rebuildCluster', 'backup'],
    ],
  };
  const violationWith = async (...mutations: Mutation[]) =>
    (await (await loadSimulation(...mutations)).play(history)).violation;
  expect([await violationWith(), await violationWith(mutation)]).toMatchObject([undefined, { of: 'promise 9' }]);
});

test('a failure is shrunk, and told with its seed', async () => {
  const { search, shrink, explain, historyOf } = await loadSimulation(WITHOUT['the check for another manager']!);
  const failure = (await search(1, 1_000)).failures[0]!;
  expect((await shrink(failure)).steps.length).toBeLessThan(historyOf(failure.seed).steps.length);
  expect(await explain(failure)).toContain(`--replay ${failure.seed}`);
});

test('a safeguard that has moved is not taken for removed', async () => {
  const moved = { file: 'src/plan/retirement/sunset.ts', from: 'no such line', to: '' };
  await expect(loadSimulation(moved)).rejects.toThrow('sunset.ts has this 0 times');
});
