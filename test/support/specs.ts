import { exampleWorkerCommand } from '../../src/sandbox/layout.ts';

type Env = Record<string, string>;

/** With no command, the sandbox polls in the container's place. */
export function standIn(tag: string, env: Env = {}, container: object = {}) {
  const variables = Object.entries(env).map(([name, value]) => ({ name, value }));
  return { spec: { containers: [{ name: 'worker', image: `orders:${tag}`, env: variables, ...container }] } };
}

export function realWorker(tag: string, env: Env = {}) {
  return standIn(tag, env, { command: exampleWorkerCommand() });
}

export const crashing = (tag: string) => standIn(tag, {}, { command: ['sh', '-c', 'exit 3'] });
export const neverPolling = (tag: string) => standIn(tag, { TEMPORAL_TASK_QUEUE: '' });
export const unpullable = (tag: string) => standIn(tag, {}, { image: `registry.invalid/orders:${tag}` });

export const NO_DELAYS = { scaledownDelay: '0s', deleteDelay: '0s' };

export function progressive(...steps: [percentage: number, pause?: string][]) {
  return {
    strategy: 'Progressive',
    steps: steps.map(([rampPercentage, pauseDuration]) => ({ rampPercentage, pauseDuration })),
  };
}

export const conditionOf = (status: any, type: string) =>
  status?.conditions?.find((condition: any) => condition.type === type);
export const oldVersion = (status: any, buildID: string) =>
  status?.deprecatedVersions?.find((version: any) => version.buildID === buildID);

/** Without immediate repeats. */
export function changes<T>(values: T[]): T[] {
  return values.filter((value, index) => index === 0 || JSON.stringify(value) !== JSON.stringify(values[index - 1]));
}
