import { ChannelCredentials, type ChannelOptions, Client, Metadata } from '@grpc/grpc-js';
import { hostAndPort, proxyFor } from '../support/proxy.ts';
import { contextTrusting, nodeAuthorities } from '../support/trust.ts';
import type { TlsMaterial } from './credentials.ts';
import type { Method } from './methods.ts';
import { rpcOf } from './protocol.ts';
import { Tunnelled } from './tunnelled.ts';

export interface Channel {
  /** Makes one attempt, and rejects with gRPC's error. The work queue does the retrying. */
  call(method: Method, request: object, context: { namespace: string; deadline: number }): Promise<unknown>;
  close(): void;
  proxy: URL | undefined;
}

const DEFAULT_PORT = 7233;

/** A reply is in memory twice while it is read, and the chart allows the whole process 256 MiB. */
const LARGEST_REPLY_BYTES = 32 << 20;

const CHANNEL_OPTIONS: ChannelOptions = {
  // As in Temporal's SDKs, pings find a dead link and keep a load balancer from closing an idle one.
  'grpc.keepalive_permit_without_calls': 1,
  'grpc.keepalive_time_ms': 30_000,
  'grpc.keepalive_timeout_ms': 15_000,
  // By default gRPC may wait two minutes to reconnect after an outage.
  'grpc.initial_reconnect_backoff_ms': 250,
  'grpc.max_reconnect_backoff_ms': 3_000,
  // gRPC's own pool would share sockets by its own rules, and keep them after we close.
  'grpc.use_local_subchannel_pool': 1,
  // Nothing reads these statistics, which are kept for every call.
  'grpc.enable_channelz': 0,
  // gRPC would choose a proxy by rules of its own.
  'grpc.enable_http_proxy': 0,
  'grpc.max_receive_message_length': LARGEST_REPLY_BYTES,
  // Each frontend enforces its share of a limit, so calls go to every address that the name has.
  'grpc.service_config': JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
  'grpc.service_config_disable_resolution': 1,
};

/**
 * Connects at the first call. It uses gRPC itself: Temporal's client would cost 15 MB, and slows every promise in the
 * process by keeping its deadlines in an AsyncLocalStorage.
 */
export function dial(address: string, material: TlsMaterial | undefined): Channel {
  if (!URL.canParse(`https://${address}`)) throw new Error(`${address} is not a valid host and port; correct hostPort`);
  // As in Go, `HTTPS_PROXY` applies to gRPC with or without TLS.
  const server = new URL(`https://${address}`);
  const proxy = proxyFor(server);
  const credentials = credentialsOf(material);
  const target = /:\d+$/.test(address) ? address : `${address}:${DEFAULT_PORT}`;
  const client = new Client(
    proxy ? `${proxy.hostname}:${hostAndPort(proxy).port}` : target,
    proxy ? new Tunnelled(credentials, proxy, server) : credentials,
    {
      ...CHANNEL_OPTIONS,
      'grpc.default_authority': material?.serverName || address,
      ...(material?.serverName && { 'grpc.ssl_target_name_override': material.serverName }),
    },
  );
  const call: Channel['call'] = (method, request, { namespace, deadline }) =>
    new Promise((resolve, reject) => {
      const metadata = new Metadata();
      metadata.set('client-name', 'shiftboss');
      // Temporal Cloud routes and authorises by this header.
      metadata.set('temporal-namespace', namespace);
      if (material?.apiKey) metadata.set('authorization', `Bearer ${material.apiKey}`);
      const { path, encode, decode } = rpcOf(method);
      client.makeUnaryRequest(path, encode, decode, request, metadata, { deadline }, (error, response) =>
        error ? reject(error) : resolve(response),
      );
    });
  return { call, close: () => client.close(), proxy };
}

function credentialsOf(material: TlsMaterial | undefined): ChannelCredentials {
  if (!material) return ChannelCredentials.createInsecure();
  const { authorities, client } = material;
  const cert = client && Buffer.from(client.certificate);
  const key = client && Buffer.from(client.key);
  // Connections with no CA of their own share Node's one copy of the public roots.
  if (authorities.length === 0) return ChannelCredentials.createSsl(null, key, cert);
  // The ca.crt beside a client certificate is often that certificate's issuer, while the server's is a public one.
  const ca = [...authorities, ...nodeAuthorities()];
  return ChannelCredentials.createFromSecureContext(contextTrusting({ ca, cert, key }));
}
