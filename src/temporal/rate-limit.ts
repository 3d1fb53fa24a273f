import proto from '@temporalio/proto';
import type { GrpcError } from './errors.ts';

const RESOURCE_EXHAUSTED = 8;
const Cause = proto.temporal.api.enums.v1.ResourceExhaustedCause;

/** The causes that fewer calls a second would mend. A busy workflow and a cap have the same code, and are not among them. */
const RATE_LIMITS = new Set([
  Cause.RESOURCE_EXHAUSTED_CAUSE_RPS_LIMIT,
  Cause.RESOURCE_EXHAUSTED_CAUSE_APS_LIMIT,
  Cause.RESOURCE_EXHAUSTED_CAUSE_OPS_LIMIT,
  Cause.RESOURCE_EXHAUSTED_CAUSE_PERSISTENCE_LIMIT,
  Cause.RESOURCE_EXHAUSTED_CAUSE_SYSTEM_OVERLOADED,
]);

/** Whether the server refused a call because calls come too fast. */
export function isRateLimit(error: unknown): boolean {
  const { code, details = '', metadata } = error as GrpcError;
  if (code !== RESOURCE_EXHAUSTED) return false;
  const cause = causeIn(metadata?.get('grpc-status-details-bin')[0]);
  // A gateway in front of Temporal gives no cause.
  return cause ? RATE_LIMITS.has(cause) : /rate.?limit/i.test(details);
}

function causeIn(status: string | Buffer | undefined): proto.temporal.api.enums.v1.ResourceExhaustedCause | undefined {
  try {
    const { details } = proto.google.rpc.Status.decode(Buffer.from(status ?? ''));
    const failure = details.find(({ type_url }) => type_url?.endsWith('.ResourceExhaustedFailure'))?.value;
    return failure ? proto.temporal.api.errordetails.v1.ResourceExhaustedFailure.decode(failure).cause : undefined;
  } catch {
    return undefined;
  }
}
