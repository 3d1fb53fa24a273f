import { Connection } from '@temporalio/client';

/** A plain connection to a server on this machine, which retries nothing and comes back quickly after a restart. */
export function connectLocally(address: string): Connection {
  return Connection.lazy({
    address,
    interceptors: [],
    channelArgs: {
      'grpc.enable_http_proxy': 0,
      'grpc.initial_reconnect_backoff_ms': 100,
      'grpc.max_reconnect_backoff_ms': 500,
      // Otherwise other clients in this process would share our socket and its backoff.
      'grpc.use_local_subchannel_pool': 1,
    },
  });
}
