// Which folder of src/ may import which. `npm run generate` turns this into rules for the linter.

/** The planner's parts, lowest first. Each may import only those before it. */
export const PLANNER_PARTS = [
  'core',
  'replays',
  'retirement',
  'workers',
  'rollout',
  'health',
  'deletion',
  'commands',
  'history',
];

export interface Layer {
  /** The folders that it may import, or single files of a folder. */
  mayImport: string[];
  /** Packages that it may not import. */
  without?: string[];
  /** It does no I/O, and reads no clock. */
  pure?: boolean;
}

const IO_PACKAGES = ['node:*', '!node:crypto', '!node:util', '@temporalio/*', '@kubernetes/*', 'pino'];
const SLOW_TO_LOAD = ['@temporalio/*', 'pino'];
const PLAIN_DATA = [
  ...['errors', 'hash', 'json', 'memo', 'text', 'time'].map((name) => `support/${name}.ts`),
  'kube/objects.ts',
  'temporal/model.ts',
  'temporal/workflows/model.ts',
];

const pure = (...below: string[]): Layer => ({
  mayImport: [...below, ...PLAIN_DATA],
  without: IO_PACKAGES,
  pure: true,
});

export const LAYERS = {
  support: { mayImport: [] },
  kube: { mayImport: ['support'], without: ['@temporalio/*'] },
  temporal: { mayImport: ['support'], without: ['@kubernetes/*', 'kubernetes-types/*'] },
  prometheus: { mayImport: ['support'] },
  notify: { mayImport: ['api', 'support'] },

  api: pure(),
  render: pure('api'),
  model: pure('api', 'render', 'kube/resources.ts'),
  plan: pure('api', 'render', 'model'),
  status: pure('api', 'render', 'model', 'plan'),
  view: pure('api', 'render', 'model'),

  // The controller gets its I/O through ports.
  controller: {
    mayImport: ['api', 'render', 'model', 'plan', 'status', 'kube', 'temporal', 'prometheus', 'notify', 'support'],
    without: IO_PACKAGES,
  },
  metrics: { mayImport: ['api', 'model', 'kube', 'support', 'controller/ports.ts'] },
  plugin: { mayImport: ['api', 'render', 'model', 'view', 'kube', 'support'], without: SLOW_TO_LOAD },
  dashboard: { mayImport: ['api', 'render', 'model', 'view', 'plugin', 'kube', 'support'], without: SLOW_TO_LOAD },
  migrate: {
    mayImport: ['api', 'render', 'model', 'plan', 'plugin', 'kube', 'support', 'temporal/model.ts'],
    without: SLOW_TO_LOAD,
  },
  replay: { mayImport: ['api', 'model', 'plugin', 'temporal', 'support'] },
  sandbox: { mayImport: ['kube', 'support'] },
  demo: { mayImport: ['api', 'model', 'plugin', 'dashboard', 'sandbox', 'kube', 'support'] },
} satisfies Record<string, Layer>;
