import { expect, test } from 'vitest';
import { loadSimulation, type Mutation } from '../simulation/bundle.ts';
import type { Setup } from '../simulation/history.ts';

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
  'the check for another manager': {
    file: 'src/plan/core/routing.ts',
    from: 'const manager = temporal?.manager;',
    to: 'const manager = undefined;',
    breaks: 'promise 6',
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
  const { failures } = await search(1, 1_000, mutation.matters);
  expect(failures).toMatchObject([{ of: mutation.breaks }]);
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
