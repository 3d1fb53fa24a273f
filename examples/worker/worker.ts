import { rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { NativeConnection, Runtime, Worker } from '@temporalio/worker';
import * as activities from './activities.ts';
import { connectionOptions, currentApiKey, deploymentOptions } from './settings.ts';

const { env } = process;

// A volume outlasts a container, so the file may be left from a run that crashed.
if (env.READY_FILE) rmSync(env.READY_FILE, { force: true });

// Autoscaling reads these heartbeats to tell when a draining build is idle. The SDK's default is a minute.
Runtime.install({ workerHeartbeatInterval: '5s' });

const connection = await NativeConnection.connect(connectionOptions(env));
// The SDK does not read a token's file again by itself. Kubernetes renews a token at least two minutes before it expires.
const renewal = env.TEMPORAL_API_KEY_FILE ? setInterval(() => void renewApiKey(), 30_000) : undefined;
try {
  const worker = await Worker.create({
    connection,
    namespace: env.TEMPORAL_NAMESPACE || 'default',
    taskQueue: env.TEMPORAL_TASK_QUEUE || 'orders',
    workerDeploymentOptions: deploymentOptions(env),
    // Bundled at build time, which saves seconds on every start.
    workflowBundle: { codePath: fileURLToPath(new URL('workflows.bundle.js', import.meta.url)) },
    activities,
    maxConcurrentActivityTaskExecutions: Number(env.ACTIVITY_SLOTS) || undefined,
    // On SIGTERM the SDK stops polling and gives running activities this long. Keep it below the pod's
    // terminationGracePeriodSeconds.
    shutdownGraceTime: '20s',
  });
  const running = worker.run();
  // For a readiness probe such as `test -f $(READY_FILE)`.
  if (env.READY_FILE) writeFileSync(env.READY_FILE, '');
  await running;
} finally {
  clearInterval(renewal);
  await connection.close();
}

async function renewApiKey(): Promise<void> {
  try {
    const apiKey = currentApiKey(env);
    if (apiKey) await connection.setApiKey(apiKey);
  } catch (error) {
    console.warn(`keeping the last API key: ${String(error)}`);
  }
}
