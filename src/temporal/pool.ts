import { Connection } from '@temporalio/client';
import type { Clock } from '../support/clock.ts';
import type { TemporalGateway } from './gateway.ts';
import { GrpcGateway } from './grpc-gateway.ts';
import type { Endpoint } from './model.ts';

const IDLE_MS = 5 * 60_000;

/** One connection for each server and one gateway, with its call budgets, for each namespace on it. */
export class TemporalPool {
  private readonly servers = new Map<string, { connection: Connection; usedAt: number }>();
  private readonly gateways = new Map<string, Map<string, TemporalGateway>>();
  private cancelSweep = () => {};

  constructor(
    private readonly identity: string,
    private readonly clock: Clock,
  ) {
    this.sweep();
  }

  gatewayFor({ hostPort, namespace }: Endpoint): TemporalGateway {
    const { identity, clock } = this;
    const byNamespace = this.gateways.get(hostPort) ?? new Map<string, TemporalGateway>();
    const gateway =
      byNamespace.get(namespace) ??
      new GrpcGateway({ connection: () => this.connectionTo(hostPort), namespace, identity, clock });
    this.gateways.set(hostPort, byNamespace.set(namespace, gateway));
    return gateway;
  }

  close(): void {
    this.cancelSweep();
    for (const hostPort of this.servers.keys()) this.disconnect(hostPort);
  }

  private connectionTo(hostPort: string): Connection {
    const connection =
      this.servers.get(hostPort)?.connection ??
      Connection.lazy({
        // The client resolves names through DNS, but refuses to be told so.
        address: hostPort.replace(/^\w+:\/\/\//, ''),
        // The default interceptor retries past the deadline and hides the real error. The work queue retries instead.
        interceptors: [],
        // By default gRPC may wait two minutes to reconnect after an outage.
        channelArgs: { 'grpc.initial_reconnect_backoff_ms': 250, 'grpc.max_reconnect_backoff_ms': 3_000 },
      });
    this.servers.set(hostPort, { connection, usedAt: this.clock.now() });
    return connection;
  }

  private sweep(): void {
    for (const [hostPort, { usedAt }] of this.servers)
      if (this.clock.now() - usedAt > IDLE_MS) this.disconnect(hostPort);
    this.cancelSweep = this.clock.after(IDLE_MS, () => this.sweep());
  }

  private disconnect(hostPort: string): void {
    this.servers
      .get(hostPort)
      ?.connection.close()
      .catch(() => {});
    this.servers.delete(hostPort);
    this.gateways.delete(hostPort);
  }
}
