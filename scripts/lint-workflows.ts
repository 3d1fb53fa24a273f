// Checks .github/workflows with actionlint, which is installed from conda-forge unless it is on PATH.
import type { ProgramName } from '../src/sandbox/programs/catalog.ts';
import { findPackages } from '../src/sandbox/programs/find.ts';
import { run } from './run-program.ts';

const wanted = {
  id: 'actionlint-1',
  programs: ['actionlint' as ProgramName],
  condaSpec: 'actionlint=1',
  downloads: [],
};
const { actionlint = 'actionlint' } = await findPackages([wanted], { onProgress: console.log });
run([actionlint]);
