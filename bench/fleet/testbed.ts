import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { customResourceDefinitions } from '../../src/api/crds.ts';
import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.ts';
import { auditFlags, auditPolicy } from './audit-log.ts';
import { Controller } from './controller.ts';
import { Fleet } from './fleet.ts';
import type { Options } from './options.ts';
import { TemporalUser } from './temporal-user.ts';

const ACCOUNT = { namespace: 'default', name: 'controller' };

/** `undefined` undoes one of the sandbox's fast settings. Only drainage stays quick: it would add 3 minutes a round. */
const PRODUCTION = {
  'history.workflowIdReuseMinimalInterval': undefined,
  'matching.PollerHistoryTTL': undefined,
  'matching.longPollExpirationInterval': undefined,
  'matching.TaskQueueInfoByBuildIdTTL': undefined,
  'frontend.namespaceRPS.visibility': 10,
};

/** What lets one small server hold hundreds of task queues. */
const FRUGAL = {
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'metrics.breakdownByTaskQueue': false,
  'metrics.breakdownByPartition': false,
  'metrics.breakdownByBuildID': false,
  // Beyond the default of 1,200 open polls, the server turns away even its own worker, which runs the deployments.
  'frontend.namespaceCount': 10_000,
};

export interface Testbed {
  sandbox: Sandbox;
  controller: Controller;
  fleet: Fleet;
  temporal: TemporalUser;
  options: Options;
}

/** Runs the work on a sandbox of its own, with the controller started and the fleet not yet created. */
export async function onTestbed(size: number, options: Options, work: (bed: Testbed) => Promise<void>): Promise<void> {
  const sandbox = await startAuditedSandbox(size, options.crds);
  const ending = new AbortController();
  void sandbox.crashed.then((error) => ending.abort(error));
  const temporal = new TemporalUser(sandbox.temporalAddress);
  const fleet = new Fleet(sandbox, size, options.perNamespace, ending.signal);
  const watching = fleet.watch();
  try {
    const kubeconfig = await sandbox.kubeconfigFor(ACCOUNT.namespace, ACCOUNT.name);
    const controller = new Controller(sandbox, options.controller, kubeconfig, (error) => ending.abort(error));
    controller.start();
    await work({ sandbox, controller, fleet, temporal, options });
    ending.signal.throwIfAborted();
  } finally {
    ending.abort();
    await watching;
    await temporal.close();
    await sandbox.stop();
  }
}

async function startAuditedSandbox(size: number, crdsFile: string | undefined): Promise<Sandbox> {
  const crds = crdsFile ? await readManifests(crdsFile) : customResourceDefinitions();
  const directory = await mkdtemp(join(tmpdir(), 'shiftboss-audit-'));
  try {
    const policyFile = join(directory, 'policy.json');
    const user = `system:serviceaccount:${ACCOUNT.namespace}:${ACCOUNT.name}`;
    await writeFile(policyFile, JSON.stringify(auditPolicy(user)));
    return await startSandbox({
      manifests: [...crds, ...controllerAccount()],
      apiServerFlags: auditFlags(policyFile),
      temporalConfig: { ...PRODUCTION, ...FRUGAL, 'matching.maxDeployments': size + 1 },
    });
  } finally {
    await rm(directory, { recursive: true });
  }
}

async function readManifests(file: string): Promise<object[]> {
  return parseAllDocuments(await readFile(file, 'utf8'), { version: '1.1' }).flatMap((document) => {
    const [error] = document.errors;
    if (error) throw new Error(`${file}: ${error.message}`);
    return (document.toJS() as object | null) ?? [];
  });
}

/** With every right, since each controller needs others. The audit log tells its writes from the rest by this account. */
function controllerAccount(): object[] {
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: ACCOUNT },
    {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRoleBinding',
      metadata: { name: ACCOUNT.name },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ kind: 'ServiceAccount', ...ACCOUNT }],
    },
  ];
}
