import { randomInt } from 'node:crypto';
import { createServer, type Server } from 'node:net';

export const LOOPBACK = '127.0.0.1';

export interface Ports {
  apiServer: number;
  temporal: number;
  temporalHttp: number;
  temporalMetrics: number;
  release(): Promise<void>;
}

// Below the range that the kernel hands out, so that no client socket takes a port while its server restarts.
const FIRST_PORT = 20_000;
const BLOCK_SIZE = 5;
const BLOCKS = 2_000;

/** Claims a random block of ports. Listening on its first port keeps other sandboxes away from the rest. */
export async function reservePorts(): Promise<Ports> {
  for (let attempt = 0; attempt < 50; attempt++) {
    const first = FIRST_PORT + randomInt(BLOCKS) * BLOCK_SIZE;
    const claim = await listen(first);
    if (!claim) continue;
    const ports = { apiServer: first + 1, temporal: first + 2, temporalHttp: first + 3, temporalMetrics: first + 4 };
    const trials = await Promise.all(Object.values(ports).map(listen));
    await Promise.all(trials.map(close));
    if (!trials.includes(undefined)) return { ...ports, release: () => close(claim) };
    await close(claim);
  }
  throw new Error(`found no free ports on ${LOOPBACK} from ${FIRST_PORT} to ${FIRST_PORT + BLOCKS * BLOCK_SIZE}`);
}

function listen(port: number): Promise<Server | undefined> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.on('error', () => resolve(undefined)).listen(port, LOOPBACK, () => resolve(server));
  });
}

function close(server: Server | undefined): Promise<void> {
  return new Promise((resolve) => (server ? server.close(() => resolve()) : resolve()));
}
