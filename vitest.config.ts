import { defineConfig } from 'vitest/config';

/** These would take CI past 25 minutes. They run with the slow tests. */
const LONG_END_TO_END = [
  'autoscaling',
  'backlog',
  'kubectl-yaml',
  'neighbours',
  'old-builds',
  'older-servers',
  'oldest-kubernetes',
  'pods',
  'replay-command',
  'replicas',
  'restarts',
  'restores',
  'sandbox-lifetime',
  'template-json',
].map((name) => `test/e2e/${name}.test.ts`);

export default defineConfig({
  test: {
    // End-to-end tests mostly wait for servers, so three files at once pay off even on two cores.
    maxWorkers: 3,
    projects: [
      // No test mocks a module, so the files of one process can share what they import.
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], isolate: false, testTimeout: 180_000 } },
      { test: { name: 'search', include: ['test/search/**/*.test.ts'], isolate: false, testTimeout: 600_000 } },
      {
        test: {
          name: 'slow',
          include: ['test/slow/**/*.test.ts', ...LONG_END_TO_END],
          globalSetup: 'test/support/global-setup.ts',
          testTimeout: 1_800_000,
          hookTimeout: 300_000,
        },
      },
      {
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          exclude: LONG_END_TO_END,
          globalSetup: 'test/support/global-setup.ts',
          testTimeout: 300_000,
          hookTimeout: 180_000,
          maxConcurrency: 5,
        },
      },
    ],
  },
});
