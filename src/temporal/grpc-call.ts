import type { Channel } from './dial.ts';
import { fromGrpc, isFault } from './errors.ts';
import type { Priority } from './gateway.ts';
import type { Count } from './joint-counts.ts';
import type { Cost, NamespaceLimits } from './limits.ts';
import type { Method, WorkflowService } from './methods.ts';
import type { FaultKind, VersionName } from './model.ts';
import { isRateLimit } from './rate-limit.ts';

// A Describe that follows a write waits for the deployment's workflow to restart.
const DEADLINE_MS = 12_000;
/** The server refuses whichever call comes too soon. A rollout's gets another turn, so that it does not lose to polling. */
const ATTEMPTS_UNDER_RATE_LIMIT: Record<Priority, number> = { rollout: 2, housekeeping: 1 };

export interface GatewayOptions {
  /** Asked for on each call, so that the pool can close an idle connection. */
  channel(): Channel;
  namespace: string;
  identity: string;
  /** `result` is `ok`, or the kind of fault. */
  onCall: (method: string, result: string) => void;
  limits: NamespaceLimits;
  countJointly: (versions: VersionName[], send: Count) => Promise<number>;
  /** Takes credentials out of what the server says. */
  redact: (text: string) => string;
}

/** Makes one call: within its budget, with a deadline, counted, and failing only with a TemporalError. */
export async function callTemporal<T>(
  options: GatewayOptions,
  cost: Cost,
  priority: Priority,
  send: (api: WorkflowService) => Promise<T>,
): Promise<T> {
  const { limits, namespace, redact, onCall } = options;
  const budget = limits.budgetFor(cost);
  let method = '';
  const serviceOn = (channel: Channel) =>
    new Proxy({} as WorkflowService, {
      get: (_, name: Method) => (request: object) => {
        method = name;
        return channel.call(name, request, { namespace, deadline: Date.now() + DEADLINE_MS });
      },
    });
  for (let attempt = 1; ; attempt++) {
    const end = await budget.take(priority);
    let channel: Channel | undefined;
    try {
      channel = options.channel();
      const response = await send(serviceOn(channel));
      onCall(method, 'ok');
      return response;
    } catch (error) {
      const fault = fromGrpc(error, redact, channel?.proxy);
      onCall(method, fault.kind);
      if (!isRateLimit(error)) throw fault;
      budget.slowDown();
      if (attempt === ATTEMPTS_UNDER_RATE_LIMIT[priority]) throw fault;
    } finally {
      end();
    }
  }
}

/** Turns one expected fault into undefined. */
export async function unless<T>(expected: FaultKind, call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isFault(error, expected)) return undefined;
    throw error;
  }
}
