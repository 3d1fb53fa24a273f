import { type CallCredentials, ChannelCredentials, type ChannelOptions, type experimental } from '@grpc/grpc-js';
import { hostAndPort } from '../support/proxy.ts';
import { openTunnel } from '../support/tunnel.ts';

/**
 * Credentials for a channel that dials a proxy. They open the tunnel, and then secure it as if the server had been
 * dialled. gRPC's own tunnel knows only `http://` proxies, has no deadline, and writes its reason for failing to
 * standard error instead of returning it.
 */
export class Tunnelled extends ChannelCredentials {
  constructor(
    private readonly inner: ChannelCredentials,
    private readonly proxy: URL,
    private readonly server: URL,
  ) {
    super();
  }

  override _isSecure(): boolean {
    return this.inner._isSecure();
  }

  override _equals(other: ChannelCredentials): boolean {
    return other === this;
  }

  override _createSecureConnector(
    _proxyTarget: experimental.GrpcUri,
    options: ChannelOptions,
    callCredentials?: CallCredentials,
  ): experimental.SecureConnector {
    const { inner, proxy, server } = this;
    const connector = inner._createSecureConnector({ scheme: 'dns', path: server.host }, options, callCredentials);
    return {
      connect: async (socket) => connector.connect(await openTunnel(proxy, hostAndPort(server), socket)),
      waitForReady: () => connector.waitForReady(),
      getCallCredentials: () => connector.getCallCredentials(),
      destroy: () => connector.destroy(),
    };
  }
}
