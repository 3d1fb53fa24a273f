import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { controllerRevisions, deployments, pods, type Resource, resource } from '../../src/kube/resources.ts';
import { connections, workerDeployments } from '../../src/model/resources.ts';
import { exampleWorkerCommand } from '../../src/sandbox/sandbox.ts';
import { DEPLOYMENT, NAMESPACE } from './operator.ts';
import { inTime, unlessMissing } from './patience.ts';
import type { Rig } from './rig.ts';
import { TASK_QUEUE } from './traffic.ts';

const KINDS: Resource[] = [
  workerDeployments,
  connections,
  deployments,
  resource('apps/v1', 'ReplicaSet', 'replicasets'),
  pods,
  controllerRevisions,
];

/** Everything of the WorkerDeployment's that exists now, by kind. */
export async function inventory({ sandbox, witness }: Rig, builds: string[]): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>();
  for (const kind of KINDS) {
    const { items } = await sandbox.kube.list(kind, { namespace: NAMESPACE });
    found.set(
      kind.kind,
      items.map(({ metadata }) => metadata.name),
    );
  }

  const service = witness.workflowService;
  const { namespace, deploymentName } = DEPLOYMENT;
  const deployment = await unlessMissing(witness, () => service.describeWorkerDeployment(DEPLOYMENT));
  found.set('Temporal deployment', deployment ? [deploymentName] : []);
  // One by one, since a record can outlast the deployment's list of them.
  const records: string[] = [];
  for (const buildId of builds) {
    const request = { namespace, deploymentVersion: { deploymentName, buildId } };
    if (await unlessMissing(witness, () => service.describeWorkerDeploymentVersion(request))) records.push(buildId);
  }
  found.set('version record', records);

  // This finds gate runs too, which no list of starts has.
  const query = `TaskQueue = '${TASK_QUEUE}' AND ExecutionStatus = 'Running'`;
  const { executions } = await inTime(witness, () => service.listWorkflowExecutions({ namespace, query }));
  found.set(
    'open workflow',
    executions.map(({ execution }) => execution?.workflowId ?? ''),
  );
  found.set('worker process', await processesWith([...exampleWorkerCommand(), sandbox.directory].join(' ')));
  return found;
}

/** The IDs of the processes that have the text in their command line. */
export async function processesWith(text: string): Promise<string[]> {
  const options = { timeout: 10_000, maxBuffer: 2 ** 26 };
  const { stdout } = await promisify(execFile)('ps', ['-A', '-ww', '-o', 'pid=,args='], options);
  return stdout.split('\n').flatMap((line) => (line.includes(text) ? String(Number.parseInt(line, 10)) : []));
}
