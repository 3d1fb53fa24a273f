import type { Connection } from '@temporalio/client';
import { fromGrpc } from '../../src/temporal/errors.ts';
import type { Traits } from '../simulation/contract/subject.ts';

/** Asks a real server what it has, so that a test can assert what is right for that server. */
export async function traitsOf(connection: Connection): Promise<Traits> {
  const api = connection.workflowService;
  const ask = <T>(call: () => Promise<T>) => connection.withDeadline(Date.now() + 30_000, call);
  const { serverVersion } = await ask(() => api.getSystemInfo({}));
  const [, minor = 0, patch = 0] = serverVersion.split('.').map((part) => Number.parseInt(part));
  // Early builds of 1.31 lack the call, so the number does not tell. With no name it makes nothing.
  const createsVersions = await ask(() => api.createWorkerDeployment({ namespace: 'default' })).then(
    () => true,
    (error) => fromGrpc(error).kind !== 'unsupported',
  );
  return { createsVersions, before130: minor < 30, reopensDrained: minor === 30 && patch >= 2 };
}
