import { messageOf } from '../support/errors.ts';
import { viaProxy } from '../support/proxy.ts';
import type { Fault, FaultKind } from './model.ts';

export class TemporalError extends Error implements Fault {
  override readonly name = 'TemporalError';

  constructor(
    readonly kind: FaultKind,
    message: string,
  ) {
    super(message);
  }
}

/** A reply, or a request, that is over a limit on its size. Asking again for as much will not help. */
export class TooLarge extends TemporalError {
  constructor(message: string) {
    super('internal', message);
  }
}

export class BudgetUsedUp extends TemporalError {
  constructor() {
    super('busy', "the controller's call budget for this namespace is used up");
  }
}

export function faultOf(error: unknown): Fault {
  if (error instanceof BudgetUsedUp) return { kind: error.kind, message: error.message, isOwnBudget: true };
  return { kind: error instanceof TemporalError ? error.kind : 'internal', message: messageOf(error) };
}

export function isFault(error: unknown, kind: FaultKind): boolean {
  return error instanceof TemporalError && error.kind === kind;
}

export interface GrpcError {
  code?: number;
  details?: string;
  metadata?: { get(key: string): (string | Buffer)[] };
}

const KIND_BY_CODE: Record<number, FaultKind> = {
  1: 'unavailable',
  3: 'invalid',
  4: 'unavailable',
  5: 'notFound',
  6: 'alreadyExists',
  7: 'denied',
  8: 'busy',
  9: 'refused',
  12: 'unsupported',
  14: 'unavailable',
  16: 'denied',
};
const DEADLINE_EXCEEDED = 4;
/** gRPC, in Node and in Go, gives a message that is too large the same code as a rate limit. */
const TOO_LARGE = /message .*larger than/;

/** The server's words read as if the user's worker were down. */
const OWN_WORKER =
  "this is Temporal's own worker: its worker service is down, or the namespace has more open polls than frontend.namespaceCount allows";

/** gRPC calls every failed handshake "unavailable". Only OpenSSL's words tell them from an outage. */
const HANDSHAKE_FAULTS: [FaultKind, RegExp][] = [
  [
    'clientCertificateRefused',
    /alert (unknown ca|(bad|unsupported) certificate|certificate (required|expired|revoked|unknown))/,
  ],
  [
    'untrustedServer',
    /self.signed certificate( in certificate chain)?|unable to (verify the first|get (local )?issuer) certificate|certificate signature failure/,
  ],
  ['badServerCertificate', /certificate (has expired|is not yet valid)|does not match certificate's altnames/],
];

/** `proxy` is named where the fault may be its own. */
export function fromGrpc(error: unknown, redact = (text: string) => text, proxy?: URL): TemporalError {
  const { code = 2, details: told = messageOf(error), metadata } = error as GrpcError;
  const details = redact(told);
  const kind = KIND_BY_CODE[code] ?? 'internal';
  if (kind === 'unavailable') {
    const fault = connectionFault(code, details);
    return new TemporalError(fault.kind, fault.message + viaProxy(proxy));
  }
  if (kind === 'busy' && TOO_LARGE.test(details)) return new TooLarge(details);
  // A mistyped namespace has the same code as a deployment that is gone. The detail's type name tells them apart.
  const typedDetails = metadata?.get('grpc-status-details-bin')[0]?.toString() ?? '';
  if (
    kind === 'notFound' &&
    (typedDetails.includes('NamespaceNotFoundFailure') || /^Namespace .* is not found/.test(details))
  ) {
    return new TemporalError('namespaceNotFound', details);
  }
  if (kind === 'refused' && details.includes('conflict token mismatch')) return new TemporalError('conflict', details);
  if (kind === 'refused' && details.includes('missing active task queues'))
    return new TemporalError('queuesMissing', details);
  if (details.includes('no poller seen for task queue')) return new TemporalError(kind, `${details} (${OWN_WORKER})`);
  if (/maximum number of versions|reached maximum deployments/.test(details))
    return new TemporalError('limit', details);
  return new TemporalError(kind, details);
}

function connectionFault(code: number, details: string): Fault {
  if (code === DEADLINE_EXCEEDED) return { kind: 'unavailable', message: 'no answer in time' };
  for (const [kind, pattern] of HANDSHAKE_FAULTS) {
    const [words] = pattern.exec(details) ?? [];
    if (words) return { kind, message: words };
  }
  return { kind: 'unavailable', message: withoutNoise(details) };
}

/** gRPC's balancer repeats its connection's words, and the time of the last attempt would change the status on every retry. */
function withoutNoise(details: string): string {
  return details
    .replace(/^round_robin: .*?Last error: /, '')
    .replace(/ \(\d{4}-\d\d-\d\dT[^)]*\)/g, '')
    .replace(/\.? Resolution note: *$/, '');
}
