import { DEFAULT_PROGRESS_DEADLINE_SECONDS } from '../../api/deployment-spec.ts';
import { completeStrategy, type DeploymentSettings } from '../../api/desired.ts';
import type { Deployment } from '../../model/deployments.ts';
import { isSameJson, valueAt } from '../../support/json.ts';
import type { DeploymentChange } from './actions.ts';

// What came of our writes to Deployments. Only that shows whether somebody else insists on another value.

export const KUBERNETES_DEFAULTS: Required<DeploymentSettings> = {
  strategy: completeStrategy({}),
  minReadySeconds: 0,
  progressDeadlineSeconds: DEFAULT_PROGRESS_DEADLINE_SECONDS,
  revisionHistoryLimit: 10,
  paused: false,
};

export const REPLICAS = ['spec', 'replicas'];

export interface FieldWrite {
  value: unknown;
  /** What the API server made of it. */
  stored: unknown;
  /** How often in a row we have had to write this value. */
  times: number;
  at: number;
}

/** By the Deployment's UID, and then by the field's path. */
export type FieldWrites = ReadonlyMap<string, ReadonlyMap<string, FieldWrite>>;

/** Writes that are further apart are no dispute. */
const FORGOTTEN_AFTER_MS = 15 * 60_000;
/** A person may well set a field twice. */
export const WRITES_BEFORE_DISPUTE = 3;

/** Null when it is not set. */
export function fieldOf(deployment: Deployment, path: string[]): unknown {
  return valueAt(deployment, ...path) ?? valueAt({ spec: KUBERNETES_DEFAULTS }, ...path) ?? null;
}

/** The labels and settings that a change sets. A pod template is never compared, so nobody can dispute it. */
export function fieldsIn({ labels = {}, spec = {} }: DeploymentChange): [path: string[], value: unknown][] {
  const { template: _, ...settings } = spec;
  const under = (parent: string[], values: object) =>
    Object.entries(values).map(([key, value]): [string[], unknown] => [[...parent, key], value]);
  return [...under(['metadata', 'labels'], labels), ...under(['spec'], settings)];
}

export function lastWriteOf(writes: FieldWrites | undefined, { metadata }: Deployment, path: string[]) {
  return writes?.get(metadata.uid)?.get(path.join('.'));
}

/** `result` is the API server's answer to the change. */
export function withWrite(writes: FieldWrites, change: DeploymentChange, result: Deployment, at: number): FieldWrites {
  const fields = new Map(writes.get(result.metadata.uid));
  for (const [path, value] of fieldsIn(change)) {
    const last = lastWriteOf(writes, result, path);
    const isRepeat = last && isSameJson(last.value, value) && at - last.at < FORGOTTEN_AFTER_MS;
    fields.set(path.join('.'), { value, stored: fieldOf(result, path), times: isRepeat ? last.times + 1 : 1, at });
  }
  return new Map(writes).set(result.metadata.uid, fields);
}
