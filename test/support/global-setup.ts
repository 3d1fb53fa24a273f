import { findHelm } from '../../scripts/chart/helm.ts';
import { findPrograms } from '../../src/sandbox/sandbox.ts';
import { findPrometheus } from './prometheus.ts';

/** A first run installs the programs here, outside any test's time limit. */
export default async function setup() {
  await findPrograms({ onProgress: console.log });
  await findPrometheus();
  await findHelm();
}
