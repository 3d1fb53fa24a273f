import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { LOOPBACK } from '../../src/sandbox/ports.ts';

/**
 * `stalled` holds all bytes back, and delivers them late. `deaf` delivers requests and holds their replies back.
 * `cut` ends every connection, and each new one.
 */
export type LinkState = 'open' | 'stalled' | 'deaf' | 'cut';

/** A TCP proxy between two ports on loopback. It knows no protocol, so it breaks a stream at any byte. */
export class FaultyProxy {
  private state: LinkState = 'open';
  private readonly links = new Set<{ client: Socket; upstream: Socket }>();
  private readonly server = createServer({ noDelay: true }, (client) => this.accept(client));

  private constructor(private readonly upstreamPort: number) {}

  static async to(upstreamPort: number): Promise<FaultyProxy> {
    const proxy = new FaultyProxy(upstreamPort);
    await once(proxy.server.listen(0, LOOPBACK), 'listening');
    return proxy;
  }

  get address(): string {
    return `${LOOPBACK}:${(this.server.address() as AddressInfo).port}`;
  }

  set(state: LinkState): void {
    this.state = state;
    for (const { client, upstream } of this.links) this.wire(client, upstream);
  }

  close(): void {
    this.set('cut');
    this.server.close();
  }

  private accept(client: Socket): void {
    const upstream = connect({ host: LOOPBACK, port: this.upstreamPort, noDelay: true });
    const link = { client, upstream };
    this.links.add(link);
    const end = () => {
      client.destroy();
      upstream.destroy();
      this.links.delete(link);
    };
    client.on('error', end);
    // A client that gave up has still sent its request, which the server gets when a stall ends.
    upstream.on('error', end).on('close', () => client.end());
    client.on('close', () => {
      upstream.end().resume();
      this.links.delete(link);
    });
    this.wire(client, upstream);
  }

  private wire(client: Socket, upstream: Socket): void {
    client.unpipe(upstream);
    upstream.unpipe(client);
    if (this.state === 'cut') for (const socket of [client, upstream]) socket.destroy();
    if (this.state === 'open' || this.state === 'deaf') client.pipe(upstream);
    if (this.state === 'open') upstream.pipe(client);
  }
}
