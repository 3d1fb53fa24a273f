import { LOOPBACK, type Ports } from '../ports.ts';
import { connectLocally } from '../temporal-connection.ts';
import { COLLECT_LESS_OFTEN, type ServerSpec } from './server.ts';

/** Turns the server's waits of minutes into seconds. */
const FAST_CONFIG: Record<string, unknown> = {
  'matching.wv.VersionDrainageStatusVisibilityGracePeriod': '1s',
  'matching.wv.VersionDrainageStatusRefreshInterval': '1s',
  // Must stay above the long poll, or live pollers are forgotten.
  'matching.PollerHistoryTTL': '4s',
  'matching.longPollExpirationInterval': '2s',
  'matching.TaskQueueInfoByBuildIdTTL': '200ms',
  'history.workflowIdReuseMinimalInterval': '0s',
};

/** As `temporalConfig`, it gives the server its own waits back. */
export const DEFAULT_DELAYS = Object.fromEntries(Object.keys(FAST_CONFIG).map((key) => [key, undefined]));

export function dynamicConfigFlags(overrides: Record<string, unknown>): string[] {
  return Object.entries({ ...FAST_CONFIG, ...overrides })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`);
}

export function temporalSpec(program: string, ports: Ports, config: Record<string, unknown>): ServerSpec {
  return {
    name: 'temporal',
    command: [
      program,
      'server',
      'start-dev',
      '--headless',
      `--ip=${LOOPBACK}`,
      `--port=${ports.temporal}`,
      `--http-port=${ports.temporalHttp}`,
      `--metrics-port=${ports.temporalMetrics}`,
      '--db-filename=temporal.db',
      // The data must survive the process, not the machine.
      '--sqlite-pragma=journal_mode=WAL',
      '--sqlite-pragma=synchronous=OFF',
      ...dynamicConfigFlags(config),
    ],
    env: { TEMPORAL_VERSION_CHECK_DISABLED: '1', ...COLLECT_LESS_OFTEN },
    async check() {
      const connection = connectLocally(`${LOOPBACK}:${ports.temporal}`);
      try {
        // Passes through the frontend to the matching service.
        const request = { namespace: 'default', taskQueue: { name: 'sandbox-readiness' }, taskQueueType: 1 };
        await connection.withDeadline(Date.now() + 5_000, () => connection.workflowService.describeTaskQueue(request));
      } finally {
        await connection.close();
      }
    },
  };
}
