import { findHelm } from '../../scripts/chart/helm.ts';
import { findPythonPrograms } from '../../scripts/python.ts';
import { describeVersions, OLDEST_KUBERNETES } from '../../src/sandbox/programs/versions.ts';
import { findPrograms } from '../../src/sandbox/sandbox.ts';
import { findPrometheus } from './prometheus.ts';

/** A first run installs the programs here, outside any test's time limit. */
export default async function setup() {
  const programs = await findPrograms({ onProgress: console.log });
  console.log(`Testing on ${await describeVersions(programs)}`);
  await findPrograms({ kubernetesVersion: OLDEST_KUBERNETES });
  await findPrometheus();
  await findHelm();
  await findPythonPrograms();
}
