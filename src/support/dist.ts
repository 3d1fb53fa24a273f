import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

// This module runs from src/support/ under tsx and vitest, and from dist/ or dist/chunks/ once bundled.
const here = dirname(fileURLToPath(import.meta.url));

export const RUNS_FROM_SOURCE = import.meta.url.endsWith('.ts');

/** The directory of the built command. */
export const DIST = RUNS_FROM_SOURCE
  ? join(here, '..', '..', 'dist')
  : basename(here) === 'chunks'
    ? dirname(here)
    : here;
