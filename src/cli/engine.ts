import { setFlagsFromString } from 'node:v8';

/**
 * V8 reads these each time it collects or compiles. So unlike its size limits they work when set from inside, and
 * apply however the process was started.
 */
const FLAGS = [
  // The young generation would grow to 32 MiB on Node 20, and to 128 MiB on Node 24.
  '--semi-space-growth-factor=1',
  // The old one would grow to as much as four times what is in use before it is collected.
  '--heap-growing-percent=30',
  // It would also grow by at least 8 MB between two collections, and keep the pages that it has emptied.
  '--optimize-for-size',
  // The compilers cost about 20 MB. They save no CPU in a program whose code runs briefly between waits.
  '--no-opt',
  '--no-maglev',
  '--no-sparkplug',
];

/** Call it before loading much: the young generation keeps the size that it has reached. */
export function favourMemoryOverSpeed(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
