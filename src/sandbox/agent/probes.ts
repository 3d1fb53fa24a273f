import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import type { Container, HTTPGetAction, Probe } from 'kubernetes-types/core/v1';
import { sleep, systemClock } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import { LOOPBACK } from '../ports.ts';
import { loopbackHost } from './loopback.ts';

export interface Probed {
  container: Container;
  /** Runs a command as if in the container. Rejects unless it succeeds. */
  exec(command: string[], timeoutMs: number): Promise<unknown>;
  onReady(ready: boolean): void;
  log(line: string): void;
}

/** Reports each change of readiness until the signal aborts. */
export async function watchReadiness(probe: Probe, probed: Probed, signal: AbortSignal): Promise<void> {
  const { initialDelaySeconds = 0, periodSeconds = 10, successThreshold = 1, failureThreshold = 3 } = probe;
  await sleep(systemClock, initialDelaySeconds * 1000, signal);
  let ready = false;
  let contraryResults = 0;
  let lastFailure: string | undefined;
  for (let attempts = 1; !signal.aborted; attempts++) {
    const failure = await runProbe(probe, probed).then(() => undefined, messageOf);
    if (signal.aborted) return;
    if (failure !== undefined && failure !== lastFailure) probed.log(`readiness probe failed: ${failure}`);
    lastFailure = failure;
    contraryResults = (failure === undefined) === ready ? 0 : contraryResults + 1;
    if (contraryResults >= (ready ? failureThreshold : successThreshold)) {
      ready = !ready;
      contraryResults = 0;
      probed.onReady(ready);
    }
    // A container that is not ready is probed sooner than its period, or every start would take ten seconds.
    await sleep(systemClock, ready ? periodSeconds * 1000 : Math.min(attempts * 50, 1_000), signal);
  }
}

async function runProbe({ exec, httpGet, tcpSocket, grpc, timeoutSeconds = 1 }: Probe, probed: Probed): Promise<void> {
  const timeoutMs = timeoutSeconds * 1000;
  if (exec) await probed.exec(exec.command ?? [], timeoutMs);
  const action = httpGet ?? tcpSocket ?? (grpc && { port: grpc.port, host: LOOPBACK });
  if (!action) return;
  const host = loopbackHost(action.host ?? LOOPBACK);
  if (!host) throw new Error(`the sandbox probes loopback only, not ${action.host}`);
  const port = portOf(action.port, probed.container);
  const signal = AbortSignal.timeout(timeoutMs);
  if (httpGet) return getPage(httpGet, { host, port, signal });
  const socket = connect({ host, port });
  await once(socket, 'connect', { signal }).finally(() => socket.destroy());
}

function portOf(port: number | string, { ports = [] }: Container): number {
  const number = typeof port === 'number' ? port : ports.find(({ name }) => name === port)?.containerPort;
  if (number === undefined) throw new Error(`the container has no port named ${port}`);
  return number;
}

async function getPage(action: HTTPGetAction, where: { host: string; port: number; signal: AbortSignal }) {
  const request = (action.scheme === 'HTTPS' ? https : http).get({
    ...where,
    path: (action.path ?? '').replace(/^\/?/, '/'),
    headers: Object.fromEntries((action.httpHeaders ?? []).map(({ name, value }) => [name, value])),
    agent: false,
    // The kubelet does not verify certificates either.
    rejectUnauthorized: false,
  });
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  response.destroy();
  const { statusCode = 0 } = response;
  if (statusCode < 200 || statusCode >= 400) throw new Error(`HTTP ${statusCode}`);
}
