import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hasStatus } from '../kube/errors.ts';
import { userName } from '../plugin/sending/user.ts';
import type { Session } from '../plugin/session.ts';
import { messageOf } from '../support/errors.ts';
import { type Asset, loadAssets } from './assets.ts';
import { loadChanges } from './changes.ts';
import { runCommand } from './commands.ts';
import { Fleet } from './fleet.ts';
import { checkOrigin, Keys, SECURITY_HEADERS } from './guard.ts';
import { Refusal, readJson, sendJson, signalOf, stream } from './http.ts';
import type { About } from './protocol.ts';
import { READ_ONLY, WorkerFeed } from './worker.ts';

export interface DashboardSettings extends Omit<About, 'user' | 'cluster'> {
  /** 0 is any that is free. */
  port: number;
  /** The only ones in the fleet. */
  namespaces?: string[];
}

export interface Dashboard {
  /** With the token. */
  url: string;
  /** For a browser's command line. It works once. */
  launchURL: string;
  stop(): Promise<void>;
}

const WORKER_PATH = /^\/api\/workers\/([a-z0-9][-a-z0-9]*)\/([a-z0-9][-a-z0-9.]*)(\/changes|\/commands)?$/;

/** Serves the page on loopback. Every call to Kubernetes is made with the session's credentials, and no others. */
export async function startDashboard(session: Session, settings: DashboardSettings): Promise<Dashboard> {
  const fleet = new Fleet(session, settings.namespaces);
  const routes = new Routes(session, settings, fleet, await loadAssets());
  const server = createServer((request, response) => void routes.answer(request, response));
  await once(server.listen(settings.port, '127.0.0.1'), 'listening');
  const stopping = new AbortController();
  const watching = fleet.run(stopping.signal);
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: `${origin}/#token=${routes.keys.token}`,
    launchURL: `${origin}/#launch=${routes.keys.launchCode}`,
    async stop() {
      stopping.abort();
      server.close();
      server.closeAllConnections();
      await watching;
    },
  };
}

class Routes {
  readonly keys = new Keys();

  constructor(
    private readonly session: Session,
    private readonly settings: DashboardSettings,
    private readonly fleet: Fleet,
    private readonly assets: Map<string, Asset>,
  ) {}

  /** Never rejects. */
  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    for (const [name, value] of Object.entries(SECURITY_HEADERS)) response.setHeader(name, value);
    try {
      checkOrigin(request.method, request.headers);
      const url = new URL(request.url ?? '/', 'http://127.0.0.1');
      if (url.pathname.startsWith('/api/')) await this.answerCall(url, request, response);
      else this.sendAsset(url, request, response);
    } catch (error) {
      if (response.headersSent) return void response.destroy();
      const upstream = hasStatus(error, 403) ? 403 : 502;
      sendJson(response, error instanceof Refusal ? error.status : upstream, { message: messageOf(error) });
    }
  }

  /** These hold nothing of the cluster, and need no token. */
  private sendAsset({ pathname }: URL, { method }: IncomingMessage, response: ServerResponse): void {
    const asset = this.assets.get(pathname === '/' || pathname.startsWith('/workers/') ? '/index.html' : pathname);
    if (!asset || method !== 'GET') throw new Refusal(404, 'there is no such page');
    response.writeHead(200, { 'content-type': asset.type }).end(asset.content);
  }

  private async answerCall(url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, namespace = '', name = '', part = ''] = WORKER_PATH.exec(url.pathname) ?? [];
    const route = `${request.method} ${name ? `worker${part}` : url.pathname}`;
    if (route === 'POST /api/launch') return sendJson(response, 200, { token: this.keys.redeem(request.headers) });
    this.keys.check(request.headers);
    switch (route) {
      case 'GET /api/about':
        return sendJson(response, 200, await this.about());
      case 'GET /api/fleet':
        return this.stream(response, signalOf(response), this.fleet.newsForPage());
      case 'GET worker': {
        const signal = signalOf(response);
        const feed = new WorkerFeed(this.session, { namespace, name }, this.settings.readOnly);
        await Promise.all([feed.run(signal), this.stream(response, signal, () => feed.news())]);
        return;
      }
      case 'GET worker/changes':
        return sendJson(response, 200, await loadChanges(this.session.kube, { namespace, name }, url.searchParams));
      case 'POST worker/commands':
        if (this.settings.readOnly) throw new Refusal(403, READ_ONLY);
        return sendJson(response, 200, await runCommand({ ...this.session, namespace }, name, await readJson(request)));
      default:
        throw new Refusal(404, 'there is no such call');
    }
  }

  private stream(response: ServerResponse, signal: AbortSignal, news: () => object | undefined): Promise<void> {
    return stream(response, signal, () => {
      const message = news();
      return message && { ...message, now: this.session.clock.now() };
    });
  }

  private async about(): Promise<About> {
    const { readOnly, flags } = this.settings;
    const user = await userName(this.session.kube).catch(() => undefined);
    return { cluster: this.session.cluster, user, readOnly, flags };
  }
}
