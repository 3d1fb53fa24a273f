import { AsyncLocalStorage } from 'node:async_hooks';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Client } from '@temporalio/client';
import { customResourceDefinitions } from '../../src/api/crds.ts';
import { WatchCache } from '../../src/kube/cache.ts';
import { deployments, namespaces } from '../../src/kube/resources.ts';
import { workerDeployments } from '../../src/model/resources.ts';
import { type Sandbox, type SandboxProcess, startSandbox, type VersionChoice } from '../../src/sandbox/sandbox.ts';
import { connectLocally } from '../../src/sandbox/temporal-connection.ts';
import { systemClock } from '../../src/support/clock.ts';
import { createLog } from '../../src/support/log.ts';
import { installRights, missingRight } from './chart.ts';
import { eventually } from './eventually.ts';
import type { Seen } from './operator.ts';
import { Tenant } from './tenant.ts';

export const SHIFTBOSS = [process.execPath, resolve('dist/shiftboss.js')];

/** Spares the server most of its idle work. The demo and the tests of restarts run on the default of four. */
const ONE_PARTITION = { 'matching.numTaskqueueReadPartitions': 1, 'matching.numTaskqueueWritePartitions': 1 };
export const DEFAULT_PARTITIONS = Object.fromEntries(Object.keys(ONE_PARTITION).map((key) => [key, undefined]));

export interface WorldOptions extends VersionChoice {
  temporalConfig?: Record<string, unknown>;
  manifests?: object[];
  /** In place of the product's own. */
  crds?: object[];
  /** The chart's values of that name. */
  rbac?: object;
  /** The command of another release, in place of this one's. */
  shiftboss?: string[];
  controllerFlags?: string[];
  controllerEnv?: Record<string, string>;
  /** In place of the CRDs and the first controller. */
  install?: (sandbox: Sandbox) => Promise<unknown>;
}

/** A sandbox with the built controller running in it, and a record of every state that its objects went through. */
export class World {
  sandbox!: Sandbox;
  client!: Client;
  controller!: SandboxProcess;
  /** Resource versions order the states of all kinds, since they share one etcd. */
  readonly history: (Seen & { at: number })[] = [];
  private readonly stopping = new AbortController();
  private readonly loops: Promise<void>[] = [];
  private readonly cleanUps: (() => unknown)[] = [];
  private readonly temporaryTenants = new AsyncLocalStorage<Tenant[]>();
  private readonly accounts = new Map<string, Promise<string>>();

  constructor(private readonly options: WorldOptions = {}) {}

  async start() {
    const temporalConfig = { ...ONE_PARTITION, ...this.options.temporalConfig };
    const { install, manifests = [], crds = install ? [] : customResourceDefinitions() } = this.options;
    const { kubernetesVersion, temporalCli } = this.options;
    this.sandbox = await startSandbox({
      kubernetesVersion,
      temporalCli,
      temporalConfig,
      manifests: [...crds, ...manifests],
    });
    await install?.(this.sandbox);
    const connection = connectLocally(this.sandbox.temporalAddress);
    this.client = new Client({ connection, identity: 'tester' });
    this.onStop(() => connection.close());
    for (const resource of [workerDeployments, deployments] as any[]) {
      const onChange = (before: any, after: any) => {
        const object = after ?? before;
        this.history.push({ object, deleted: !after, order: Number(object.metadata.resourceVersion), at: Date.now() });
      };
      const cache = new WatchCache({
        kube: this.sandbox.kube,
        clock: systemClock,
        log: createLog('silent'),
        resource,
        onChange,
      });
      this.loops.push(cache.run(this.stopping.signal));
      await cache.synced;
    }
    if (!install) await this.startController();
  }

  async stop() {
    this.stopping.abort();
    await Promise.all(this.loops);
    for (const cleanUp of this.cleanUps.toReversed()) await cleanUp();
    // The controller rides some refusals out, such as that of an Event, so no other check would notice them.
    const refusal =
      this.controller && (await missingRight(this.sandbox, readFileSync(this.controller.logFile, 'utf8')));
    await this.sandbox?.stop();
    if (refusal) throw new Error(`the chart lacks a right: ${refusal}`);
  }

  onStop(cleanUp: () => unknown) {
    this.cleanUps.push(cleanUp);
  }

  /** It has the chart's rights and no others, unless `env` names a KUBECONFIG. */
  async startController(flags = this.options.controllerFlags ?? [], env = this.options.controllerEnv) {
    const starts = () => this.controllerLog().filter(({ msg }) => msg === 'controller started');
    const before = this.controller ? starts().length : 0;
    const { shiftboss = SHIFTBOSS } = this.options;
    const command = [...shiftboss, 'run', '--health-probe-bind-address=127.0.0.1:0', '--log-level=debug', ...flags];
    const KUBECONFIG = env?.KUBECONFIG ?? (await this.accountFor(flags, env));
    this.controller = this.sandbox.spawn('controller', command, { env: { ...env, KUBECONFIG } });
    return eventually('the controller to start', () => starts()[before]);
  }

  async killController() {
    this.controller.kill('SIGKILL');
    await this.controller.exited;
  }

  /** Throws on a line that is not JSON. */
  controllerLog(): any[] {
    return readFileSync(this.controller.logFile, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }

  /** A namespace of its own, with a Connection named `temporal` unless `connection` is false. */
  async tenant(namespace: string, connection: object | false = {}) {
    await this.sandbox.kube.create(namespaces, {}, { metadata: { name: namespace } });
    const tenant = new Tenant(this, namespace);
    this.temporaryTenants.getStore()?.push(tenant);
    if (connection) await tenant.connect(connection);
    return tenant;
  }

  /** Afterwards stops the workers of the tenants that the work made, at no cost to Temporal. */
  async withTemporaryTenants(work: () => Promise<void>) {
    const tenants: Tenant[] = [];
    await this.temporaryTenants.run(tenants, work);
    await Promise.all(tenants.map((tenant) => tenant.abandon()));
  }

  /** A release for each home namespace and list of allowed kinds. */
  private accountFor(flags: string[], env: Record<string, string> = {}) {
    const namespace = env.POD_NAMESPACE ?? 'default';
    const kinds = /--allowed-resources[= ](\S*)/.exec(flags.join(' '))?.[1] ?? env.ALLOWED_KINDS;
    const key = `${namespace} ${kinds}`;
    if (!this.accounts.has(key))
      this.accounts.set(
        key,
        installRights(this.sandbox, `world${this.accounts.size}`, namespace, kinds, this.options.rbac),
      );
    return this.accounts.get(key)!;
  }
}
