import { ChannelCredentials, type ChannelOptions } from '@grpc/grpc-js';
import { Connection } from '@temporalio/client';
import { hostAndPort, proxyFor } from '../support/proxy.ts';
import { contextTrusting, nodeAuthorities } from '../support/trust.ts';
import type { TlsMaterial } from './credentials.ts';
import { Tunnelled } from './tunnelled.ts';

export interface Channel {
  connection: Connection;
  proxy: URL | undefined;
}

/** A reply is in memory twice while it is read, and the chart allows the whole process 256 MiB. */
const LARGEST_REPLY_BYTES = 32 << 20;

const CHANNEL_OPTIONS: ChannelOptions = {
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

/** Connects lazily, since connecting first would make a cluster-level call, which a namespace-scoped key may not. */
export function dial(address: string, material: TlsMaterial | undefined): Channel {
  if (!URL.canParse(`https://${address}`)) throw new Error(`${address} is not a valid host and port; correct hostPort`);
  // As in Go, `HTTPS_PROXY` applies to gRPC with or without TLS.
  const server = new URL(`https://${address}`);
  const proxy = proxyFor(server);
  const credentials = credentialsOf(material);
  const connection = Connection.lazy({
    address: proxy ? `${proxy.hostname}:${hostAndPort(proxy).port}` : address,
    credentials: proxy ? new Tunnelled(credentials, proxy, server) : credentials,
    // The default interceptor retries past the deadline and hides the real error. The work queue retries instead.
    interceptors: [],
    channelArgs: {
      ...CHANNEL_OPTIONS,
      'grpc.default_authority': material?.serverName || address,
      ...(material?.serverName && { 'grpc.ssl_target_name_override': material.serverName }),
    },
  });
  if (material?.apiKey) connection.setApiKey(material.apiKey);
  return { connection, proxy };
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
