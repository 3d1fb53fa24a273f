import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { COLLECT_LESS_OFTEN, type ServerSpec } from './server.ts';

// etcd asks for no credentials, and whoever can write a pod to it can run commands as the user. So it listens on
// sockets in the sandbox's private directory. It wants their names in the form host:port.
const CLIENT_SOCKET = 'etcd:1';
const PEER_URL = 'unix://etcd:2';

/** Relative to the sandbox directory. */
export const ETCD_URL = `unix://${CLIENT_SOCKET}`;

export function etcdSpec(program: string, directory: string): ServerSpec {
  return {
    name: 'etcd',
    command: [
      program,
      '--data-dir=etcd',
      `--listen-client-urls=${ETCD_URL}`,
      `--advertise-client-urls=${ETCD_URL}`,
      `--listen-peer-urls=${PEER_URL}`,
      `--initial-advertise-peer-urls=${PEER_URL}`,
      `--initial-cluster=default=${PEER_URL}`,
      // A lone member still waits for an election.
      '--heartbeat-interval=20',
      '--election-timeout=100',
    ],
    env: {
      ...COLLECT_LESS_OFTEN,
      // As variables, because a release that does not know a flag refuses to start.
      ETCD_UNSAFE_NO_FSYNC: 'true',
      ...(process.arch === 'arm64' && { ETCD_UNSUPPORTED_ARCH: 'arm64' }),
    },
    async check() {
      const socketPath = join(directory, CLIENT_SOCKET);
      const request = get({ socketPath, path: '/health', agent: false, signal: AbortSignal.timeout(2_000) });
      const [response] = (await once(request, 'response')) as [IncomingMessage];
      response.destroy();
      if (response.statusCode !== 200) throw new Error(`/health answered ${response.statusCode}`);
    },
  };
}
