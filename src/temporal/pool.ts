import { type Clock, sleep } from '../support/clock.ts';
import { Credentials } from './credentials.ts';
import { type Channel, dial } from './dial.ts';
import type { GatewayOptions } from './grpc-call.ts';
import { GrpcGateway } from './grpc-gateway.ts';
import { JointCounts } from './joint-counts.ts';
import { NamespaceLimits } from './limits.ts';
import type { Endpoint } from './model.ts';

/** Longer than any call may wait and take. A connection that is in use carries a List twice a minute. */
const IDLE_MS = 90_000;
const SWEEP_MS = 30_000;
/** A count that is probably zero waits this long for others to share its call. Settled objects are checked in batches. */
const GATHER_MS = 50;
const GATHER_IN_CROWD_MS = 700;

/** One connection for each server and set of credentials, and one set of limits for each namespace on a server. */
export class TemporalPool {
  private readonly connections = new Map<string, Channel & { usedAt: number }>();
  private readonly namespaces = new Map<string, { limits: NamespaceLimits; usedAt: number }>();
  private readonly jointCounts: JointCounts;
  private cancelSweep = () => {};

  constructor(
    private readonly identity: string,
    private readonly clock: Clock,
    private readonly onCall: GatewayOptions['onCall'] = () => {},
    patienceMs: () => number = () => 0,
  ) {
    this.jointCounts = new JointCounts(() => sleep(clock, patienceMs() > 0 ? GATHER_IN_CROWD_MS : GATHER_MS));
    this.sweep();
  }

  gatewayFor({ hostPort, namespace }: Endpoint, credentials = Credentials.PLAINTEXT): GrpcGateway {
    const { identity, clock, onCall } = this;
    // The client resolves names through DNS, but refuses to be told so.
    const address = hostPort.replace(/^\w+:\/\/\//, '');
    const key = `${address} ${namespace}`;
    const limits = this.namespaces.get(key)?.limits ?? new NamespaceLimits(clock);
    this.namespaces.set(key, { limits, usedAt: clock.now() });
    return new GrpcGateway({
      channel: () => this.channelTo(address, credentials),
      namespace,
      identity,
      limits,
      countJointly: (versions, send) => this.jointCounts.count(`${key} ${credentials.id}`, versions, send),
      onCall,
      redact: (text) => credentials.redact(text),
    });
  }

  close(): void {
    this.cancelSweep();
    for (const key of this.connections.keys()) this.disconnect(key);
  }

  private channelTo(address: string, credentials: Credentials): Channel {
    const key = `${address} ${credentials.id}`;
    const channel = this.connections.get(key) ?? dial(address, credentials.reveal());
    this.connections.set(key, { ...channel, usedAt: this.clock.now() });
    return channel;
  }

  private sweep(): void {
    const isIdle = ({ usedAt }: { usedAt: number }) => this.clock.now() - usedAt > IDLE_MS;
    for (const [key, entry] of this.connections) if (isIdle(entry)) this.disconnect(key);
    for (const [key, entry] of this.namespaces) if (isIdle(entry)) this.namespaces.delete(key);
    this.cancelSweep = this.clock.after(SWEEP_MS, () => this.sweep());
  }

  private disconnect(key: string): void {
    this.connections.get(key)?.close();
    this.connections.delete(key);
  }
}
