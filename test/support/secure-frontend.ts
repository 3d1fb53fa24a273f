import type { TLSSocket } from 'node:tls';
import { authority, issue } from './certificates.ts';
import { TemporalProxy } from './temporal-proxy.ts';
import type { World } from './world.ts';

export const SERVER_NAME = 'temporal.test';
export const serverCA = authority('server-ca');
export const clientCA = authority('client-ca');
const serverPair = issue(serverCA, SERVER_NAME);

interface Call {
  method: string;
  /** The API key, or the name in the client certificate. */
  caller: string;
  fromController: boolean;
  body: string;
}

/** Temporal behind TLS, with Temporal Cloud's rules for the controller: no cluster-level call, and a namespace header. */
export async function secureFrontend(world: World, admits: 'certificates' | Pick<Set<string>, 'has'>) {
  const mutual = admits === 'certificates';
  const proxy = await TemporalProxy.start(world, { ...serverPair, ca: clientCA.cert, requestCert: mutual });
  const calls: Call[] = [];
  proxy.interfere = (method, headers, stream) => {
    const caller = mutual
      ? String((stream.session?.socket as TLSSocket | undefined)?.getPeerCertificate().subject.CN)
      : String(headers.authorization).replace('Bearer ', '');
    const call = { method, caller, fromController: /grpc-node/.test(String(headers['user-agent'])), body: '' };
    calls.push(call);
    // Quotes the key, as a careless proxy would.
    if (!mutual && !admits.has(caller)) return { code: 16, message: `unknown key ${caller}` };
    const namespaced =
      headers['temporal-namespace'] === 'default' && !/^(GetSystemInfo|GetClusterInfo|Check)$/.test(method);
    if (call.fromController && !namespaced) return { code: 7, message: 'Request unauthorized.' };
    stream.on('data', (chunk) => (call.body += String(chunk)));
    return undefined;
  };
  const callers = (fromController: boolean, about = '') => [
    ...new Set(
      calls
        .filter((call) => call.fromController === fromController && call.body.includes(about))
        .map(({ caller }) => caller),
    ),
  ];
  return {
    calls,
    address: proxy.address,
    /** The part of a Connection's spec that leads here, given a Secret `ca`. */
    spec: { hostPort: proxy.address, tls: { serverName: SERVER_NAME, caCertSecretRef: { name: 'ca' } } },
    controllerCallers: (about?: string) => callers(true, about),
    workerCallers: () => callers(false),
  };
}
