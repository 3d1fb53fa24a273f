import type { google, temporal } from '@temporalio/proto';
import type { GrpcError } from './errors.ts';
import { ERROR_MESSAGES } from './methods.ts';
import { messageNamed } from './protocol.ts';

const RESOURCE_EXHAUSTED = 8;

/** The causes that fewer calls a second would mend. A busy workflow and a cap have the same code, and are not among them. */
const RATE_LIMITS = ['RPS_LIMIT', 'APS_LIMIT', 'OPS_LIMIT', 'PERSISTENCE_LIMIT', 'SYSTEM_OVERLOADED'].map(
  (name) => `RESOURCE_EXHAUSTED_CAUSE_${name}`,
);

/** Whether the server refused a call because calls come too fast. */
export function isRateLimit(error: unknown): boolean {
  const { code, details = '', metadata } = error as GrpcError;
  if (code !== RESOURCE_EXHAUSTED) return false;
  const cause = causeIn(metadata?.get('grpc-status-details-bin')[0]);
  // A gateway in front of Temporal gives no cause.
  return cause ? RATE_LIMITS.includes(cause) : /rate.?limit/i.test(details);
}

/** The name of the cause that an error's details give. */
function causeIn(status: string | Buffer | undefined): string | undefined {
  try {
    const { details } = messageNamed(ERROR_MESSAGES.status).decode(Buffer.from(status ?? '')) as google.rpc.IStatus;
    const bytes = details?.find(({ type_url }) => type_url?.endsWith('.ResourceExhaustedFailure'))?.value;
    if (!bytes) return undefined;
    const message = messageNamed(ERROR_MESSAGES.resourceExhausted);
    const failure = message.decode(bytes);
    const { cause } = failure as temporal.api.errordetails.v1.IResourceExhaustedFailure;
    return cause ? String(message.toObject(failure, { enums: String }).cause) : undefined;
  } catch {
    return undefined;
  }
}
