import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Client, type Connection } from '@temporalio/client';
import type { Restartable, Sandbox, SandboxProcess } from '../../src/sandbox/sandbox.ts';
import { describeExit } from '../../src/sandbox/supervisor.ts';
import { connectLocally } from '../../src/sandbox/temporal-connection.ts';
import { FaultyProxy, type LinkState } from './proxy.ts';
import type { Fault } from './schedule.ts';

const SHIFTBOSS = join(import.meta.dirname, '../../dist/shiftboss.js');

/** The sandbox with a controller in it and a proxy before each server, and the means to break each of them. */
export class Rig {
  /** Through the proxy, like the controller and the workers. */
  readonly client: Client;
  /** Straight to the server, for the checks. */
  readonly witness: Client;
  private readonly connections: Connection[];
  private process?: SandboxProcess;
  private readonly turns = new Map<object, Promise<void>>();

  private readonly controller: Restartable = {
    start: async () => {
      const flags = [`--kubeconfig=${this.kubeconfig}`, '--health-probe-bind-address=0', '--log-level=debug'];
      const started = this.sandbox.spawn('controller', [process.execPath, SHIFTBOSS, 'run', ...flags]);
      this.process = started;
      void started.exited.then((exit) => {
        if (this.process === started) this.onCrash(new Error(`the controller ${describeExit(exit)} by itself`));
      });
    },
    stop: async () => {
      const { process } = this;
      this.process = undefined;
      process?.kill('SIGKILL');
      await process?.exited;
    },
  };

  private constructor(
    readonly sandbox: Sandbox,
    readonly temporalProxy: FaultyProxy,
    private readonly apiProxy: FaultyProxy,
    private readonly kubeconfig: string,
    private readonly onCrash: (error: Error) => void,
  ) {
    const [proxied, direct] = [connectLocally(temporalProxy.address), connectLocally(sandbox.temporalAddress)];
    this.connections = [proxied, direct];
    this.client = new Client({ connection: proxied });
    this.witness = new Client({ connection: direct });
  }

  static async on(sandbox: Sandbox, onCrash: (error: Error) => void): Promise<Rig> {
    const direct = await readFile(sandbox.kubeconfig, 'utf8');
    const { clusters } = JSON.parse(direct) as { clusters: [{ cluster: { server: string } }] };
    const apiServer = new URL(clusters[0].cluster.server);
    const apiProxy = await FaultyProxy.to(Number(apiServer.port));
    const temporalProxy = await FaultyProxy.to(Number(sandbox.temporalAddress.split(':')[1]));
    const kubeconfig = join(sandbox.directory, 'kubeconfig-through-proxy');
    await writeFile(kubeconfig, direct.replace(apiServer.host, apiProxy.address), { mode: 0o600 });
    const rig = new Rig(sandbox, temporalProxy, apiProxy, kubeconfig, onCrash);
    await rig.controller.start();
    void sandbox.crashed.then(onCrash);
    return rig;
  }

  /** Resolves when the fault is over. Faults of different parts overlap, and those of one part take turns. */
  inject({ kind, forMs }: Fault, signal: AbortSignal): Promise<void> {
    const { part, begin, end } = this.breakage(kind);
    const turn = (this.turns.get(part) ?? Promise.resolve()).then(async () => {
      await begin();
      await delay(forMs, undefined, { signal });
      await end();
    });
    this.turns.set(part, turn);
    return turn;
  }

  async close(): Promise<void> {
    await this.controller.stop();
    await Promise.all(this.connections.map((connection) => connection.close()));
    this.temporalProxy.close();
    this.apiProxy.close();
  }

  private breakage(kind: Fault['kind']): Breakage {
    const all: Record<Fault['kind'], Breakage> = {
      'kill the controller': outage(this.controller),
      'restart the API server': outage(this.sandbox.apiServer),
      'restart Temporal': outage(this.sandbox.temporal),
      'stall Temporal': badLink(this.temporalProxy, 'stalled'),
      'cut Temporal': badLink(this.temporalProxy, 'cut'),
      "lose Temporal's replies": badLink(this.temporalProxy, 'deaf'),
      'stall the API server': badLink(this.apiProxy, 'stalled'),
      'cut the API server': badLink(this.apiProxy, 'cut'),
      "lose the API server's replies": badLink(this.apiProxy, 'deaf'),
    };
    return all[kind];
  }
}

interface Breakage {
  part: object;
  begin: () => Promise<void> | void;
  end: () => Promise<void> | void;
}

function outage(part: Restartable): Breakage {
  return { part, begin: () => part.stop(), end: () => part.start() };
}

function badLink(proxy: FaultyProxy, state: LinkState): Breakage {
  return {
    part: proxy,
    begin: () => proxy.set(state),
    end() {
      // The replies that were held back go down with their connections.
      if (state === 'deaf') proxy.set('cut');
      proxy.set('open');
    },
  };
}
