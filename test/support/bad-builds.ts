import { randomUUID } from 'node:crypto';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { findPythonPrograms, PYTHON_EXAMPLE } from '../../scripts/python.ts';
import { eventually } from './eventually.ts';
import { standIn } from './specs.ts';
import type { Tenant } from './tenant.ts';

// The example workers with the flaws that builds commonly have, and traffic to show them.

export const SDKS = ['typescript', 'python'] as const;
export type Sdk = (typeof SDKS)[number];

interface Flaw {
  env?: Record<string, string>;
  /** A piece of the workflow code, and what is put after it. */
  insert?: Record<Sdk, [after: string, text: string]>;
}

const PYTHON_PLACE_ORDER =
  '"""Returns the build ID that served it."""\n\n    @workflow.run\n    async def run(self) -> str:';
const TYPESCRIPT_API = '_temporalio_workflow__WEBPACK_IMPORTED_MODULE_0__';

export const FLAWS = {
  none: {},
  unpatchedTimer: {
    insert: {
      typescript: ['function followOrder() {', ` await ${TYPESCRIPT_API}.sleep(1);`],
      python: [
        'what it has done."""\n\n    @workflow.run\n    async def run(self) -> str:',
        '\n        await workflow.sleep(0.001)',
      ],
    },
  },
  wrongPassword: { env: { WRONG_PASSWORD: '1' } },
  timesOut: { env: { ORDER_MS: '15000' } },
  hangs: {
    insert: {
      typescript: ['function placeOrder() {', ' return new Promise(() => {});'],
      python: [PYTHON_PLACE_ORDER, '\n        await workflow.wait_condition(lambda: False)'],
    },
  },
  slow: { env: { ORDER_MS: '3000' } },
  throws: {
    insert: {
      typescript: ['function placeOrder() {', " throw new TypeError('hunter2');"],
      python: [PYTHON_PLACE_ORDER, '\n        raise TypeError("hunter2")'],
    },
  },
} satisfies Record<string, Flaw>;

/** A pod template that runs a copy of the SDK's example worker. Without a flaw, an order takes 0.3 s. */
export async function workerWith(tenant: Tenant, sdk: Sdk, tag: string, flaw: keyof typeof FLAWS = 'none') {
  const { env, insert }: Flaw = FLAWS[flaw];
  const copy = join(tenant.world.sandbox.directory, `worker-${tenant.namespace}-${tag}`);
  const isPython = sdk === 'python';
  cpSync(isPython ? PYTHON_EXAMPLE : 'dist/example-worker', copy, { recursive: true });
  if (!isPython) {
    symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
    writeFileSync(join(copy, 'package.json'), '{"type":"module"}');
  }
  if (insert) {
    const file = join(copy, isPython ? 'workflows.py' : 'workflows.bundle.js');
    const [source, [after, text]] = [readFileSync(file, 'utf8'), insert[sdk]];
    if (!source.includes(after)) throw new Error(`the ${sdk} example no longer has: ${after}`);
    writeFileSync(file, source.replace(after, `$&${text}`));
  }
  const command = isPython
    ? [(await findPythonPrograms()).python, join(copy, 'worker.py')]
    : [process.execPath, join(copy, 'worker.js')];
  return standIn(tag, { TEMPORAL_TASK_QUEUE: tenant.queue, ORDER_MS: '300', ...env }, { command });
}

/** Starts auto-upgrade workflows, and waits until each has run its first activity and waits for its signal. */
export async function startSleepers(tenant: Tenant, count: number) {
  const handles = [];
  for (let started = 0; started < count; started++) handles.push(await tenant.start('followOrder'));
  for (const handle of handles)
    await eventually('a workflow to wait', async () => (await handle.describe()).historyLength >= 10);
  return handles;
}

export interface Traffic {
  everyMs?: number;
  type?: string;
  /** One is woken with each start. */
  sleepers?: { signal(name: string): Promise<unknown> }[];
}

/** Starts workflows, 400 at most, while the work runs. */
export async function underTraffic<T>(tenant: Tenant, work: () => Promise<T>, traffic: Traffic = {}) {
  const { everyMs = 250, type = 'placeOrder', sleepers = [] } = traffic;
  const ended = new AbortController();
  const sending = (async () => {
    for (let sent = 0; !ended.signal.aborted && sent < 400; sent++) {
      const start = tenant.world.client.workflow.start(type, { taskQueue: tenant.queue, workflowId: randomUUID() });
      await Promise.all([start, sleepers[sent]?.signal('release'), delay(everyMs)]);
    }
  })();
  try {
    return await work();
  } finally {
    ended.abort();
    await sending;
  }
}
