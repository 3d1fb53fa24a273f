import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LOOPBACK, reservePorts } from '../../src/sandbox/ports.ts';
import { findPrograms } from '../../src/sandbox/sandbox.ts';
import { Server } from '../../src/sandbox/servers/server.ts';
import { temporalSpec } from '../../src/sandbox/servers/temporal.ts';
import { Supervisor } from '../../src/sandbox/supervisor.ts';
import { connectLocally } from '../../src/sandbox/temporal-connection.ts';

/** The sandbox's Temporal server, with one partition and no Kubernetes beside it. Its supervisor's processes end with it. */
export async function startTemporalAlone(config: Record<string, unknown> = {}) {
  const [programs, ports] = [await findPrograms({}), await reservePorts()];
  const directory = await mkdtemp(join(tmpdir(), 'shiftboss-'));
  const supervisor = new Supervisor(directory);
  const partitions = { 'matching.numTaskqueueReadPartitions': 1, 'matching.numTaskqueueWritePartitions': 1 };
  const spec = temporalSpec(programs.temporal, ports, { ...partitions, ...config });
  const server = new Server({ supervisor, directory, onCrash: console.error }, spec);
  await server.start();
  const address = `${LOOPBACK}:${ports.temporal}`;
  const connection = connectLocally(address);
  const stop = async () => {
    await server.stop();
    await connection.close();
    await supervisor.close();
    await ports.release();
  };
  return { address, connection, directory, programs, supervisor, stop };
}

export type TemporalAlone = Awaited<ReturnType<typeof startTemporalAlone>>;
