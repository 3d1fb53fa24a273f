import { LOOPBACK, reservePorts } from '../../src/sandbox/ports.ts';
import { temporalSpec } from '../../src/sandbox/servers/temporal.ts';
import { eventually } from './eventually.ts';
import type { World } from './world.ts';

/** Starts a second Temporal server, with no data, and resolves to its address. It ends with the sandbox. */
export async function startOtherTemporal(world: World) {
  const { sandbox } = world;
  const ports = await reservePorts();
  world.onStop(() => ports.release());
  const spec = temporalSpec(sandbox.programs.temporal, ports, {});
  const command = spec.command.filter((word) => !word.startsWith('--db-filename'));
  sandbox.spawn('other-temporal', command, { env: spec.env });
  await eventually('the other server', () => spec.check().then(() => true));
  return `${LOOPBACK}:${ports.temporal}`;
}
