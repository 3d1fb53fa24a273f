import { appendFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { NativeConnection, Worker } from '@temporalio/worker';

const { env } = process;
const mark = () => appendFile(env.MARKS, 'ran\n');

const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: env.TEMPORAL_ADDRESS }),
  namespace: env.TEMPORAL_NAMESPACE,
  taskQueue: env.TEMPORAL_TASK_QUEUE,
  workerDeploymentOptions: {
    useWorkerVersioning: true,
    version: { deploymentName: env.TEMPORAL_DEPLOYMENT_NAME, buildId: env.TEMPORAL_WORKER_BUILD_ID },
    defaultVersioningBehavior: 'AUTO_UPGRADE',
  },
  workflowsPath: fileURLToPath(new URL(env.EDITED ? 'edited.js' : 'original.js', import.meta.url)),
  activities: { charge: mark, debit: mark, note: mark },
});
await worker.run();
