// Builds the Dockerfile with buildah, and runs test/slow/image.test.ts on the result. It needs Linux and root.
// With --stand-in, the base is made on this machine, so that no image registry is needed.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildImage, NATIVE } from './image/buildah.ts';
import { makeStandIn, STAND_IN } from './image/stand-in.ts';
import { run } from './run-program.ts';

const IMAGE = 'localhost/shiftboss:check';

const standIn = parseArgs({ options: { 'stand-in': { type: 'boolean' } } }).values['stand-in'];
if (process.platform !== 'linux' || process.getuid?.() !== 0) refuse('it needs Linux and root, to mount file systems');
for (const program of standIn ? ['buildah', 'debootstrap'] : ['buildah'])
  if (spawnSync(program, ['--version'], { timeout: 30_000 }).error) refuse(`install ${program} first`);

const storage = mkdtempSync(join(tmpdir(), 'shiftboss-images-'));
try {
  useStorage(storage);
  if (standIn) makeStandIn([NATIVE]);
  buildImage({ name: IMAGE, architectures: [NATIVE], base: standIn ? STAND_IN : undefined });
  process.env.SHIFTBOSS_IMAGE = IMAGE;
  run(['npx', 'vitest', 'run', '--project=slow', 'test/slow/image.test.ts']);
} finally {
  rmSync(storage, { recursive: true, force: true });
}

/** The user's own images are left alone. vfs and chroot work even where overlay mounts and container runtimes do not. */
function useStorage(directory: string): void {
  const file = join(directory, 'storage.conf');
  const settings = { driver: 'vfs', graphroot: join(directory, 'graph'), runroot: join(directory, 'run') };
  const lines = Object.entries(settings).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  writeFileSync(file, ['[storage]', ...lines, ''].join('\n'));
  Object.assign(process.env, { CONTAINERS_STORAGE_CONF: file, STORAGE_DRIVER: 'vfs', BUILDAH_ISOLATION: 'chroot' });
}

function refuse(reason: string): never {
  console.error(`cannot check the image: ${reason}`);
  process.exit(1);
}
