import { rootCertificates } from 'node:tls';
import { Connection, type TLSConfig } from '@temporalio/client';
import type { Clock } from '../support/clock.ts';
import { Credentials, type TlsMaterial } from './credentials.ts';
import type { TemporalGateway } from './gateway.ts';
import type { GatewayOptions } from './grpc-call.ts';
import { GrpcGateway } from './grpc-gateway.ts';
import { JointCounts } from './joint-counts.ts';
import { NamespaceLimits } from './limits.ts';
import type { Endpoint } from './model.ts';

/** Longer than any call may wait and take. A connection that is in use carries a List twice a minute. */
const IDLE_MS = 90_000;
const SWEEP_MS = 30_000;

/** One connection for each server and set of credentials, and one set of limits for each namespace on a server. */
export class TemporalPool {
  private readonly connections = new Map<string, { connection: Connection; usedAt: number }>();
  private readonly namespaces = new Map<string, { limits: NamespaceLimits; usedAt: number }>();
  private readonly jointCounts = new JointCounts();
  private cancelSweep = () => {};

  constructor(
    private readonly identity: string,
    private readonly clock: Clock,
    private readonly onCall: GatewayOptions['onCall'] = () => {},
  ) {
    this.sweep();
  }

  gatewayFor({ hostPort, namespace }: Endpoint, credentials = Credentials.PLAINTEXT): TemporalGateway {
    const { identity, clock, onCall } = this;
    // The client resolves names through DNS, but refuses to be told so.
    const address = hostPort.replace(/^\w+:\/\/\//, '');
    const key = `${address} ${namespace}`;
    const limits = this.namespaces.get(key)?.limits ?? new NamespaceLimits(clock);
    this.namespaces.set(key, { limits, usedAt: clock.now() });
    const connection = () => this.connectionTo(address, credentials);
    return new GrpcGateway({
      connection,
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

  private connectionTo(address: string, credentials: Credentials): Connection {
    const key = `${address} ${credentials.id}`;
    const connection = this.connections.get(key)?.connection ?? dial(address, credentials.reveal());
    this.connections.set(key, { connection, usedAt: this.clock.now() });
    return connection;
  }

  private sweep(): void {
    const isIdle = ({ usedAt }: { usedAt: number }) => this.clock.now() - usedAt > IDLE_MS;
    for (const [key, entry] of this.connections) if (isIdle(entry)) this.disconnect(key);
    for (const [key, entry] of this.namespaces) if (isIdle(entry)) this.namespaces.delete(key);
    this.cancelSweep = this.clock.after(SWEEP_MS, () => this.sweep());
  }

  private disconnect(key: string): void {
    this.connections
      .get(key)
      ?.connection.close()
      .catch(() => {});
    this.connections.delete(key);
  }
}

/** Lazily, since connecting first would make a cluster-level call, which a namespace-scoped key may not. */
function dial(address: string, material: TlsMaterial | undefined): Connection {
  return Connection.lazy({
    address,
    tls: material && tlsConfigOf(material),
    apiKey: material?.apiKey,
    // The default interceptor retries past the deadline and hides the real error. The work queue retries instead.
    interceptors: [],
    channelArgs: {
      // By default gRPC may wait two minutes to reconnect after an outage.
      'grpc.initial_reconnect_backoff_ms': 250,
      'grpc.max_reconnect_backoff_ms': 3_000,
      // gRPC's own pool would share sockets by its own rules, and keep them after we close.
      'grpc.use_local_subchannel_pool': 1,
      // Nothing reads these statistics, which are kept for every call.
      'grpc.enable_channelz': 0,
    },
  });
}

function tlsConfigOf({ serverName, authorities, client }: TlsMaterial): TLSConfig {
  return {
    serverNameOverride: serverName,
    // The ca.crt beside a client certificate is often that certificate's issuer, while the server's is a public one.
    serverRootCACertificate:
      authorities.length > 0 ? Buffer.from([...authorities, ...rootCertificates].join('\n')) : undefined,
    clientCertPair: client && { crt: Buffer.from(client.certificate), key: Buffer.from(client.key) },
  };
}
