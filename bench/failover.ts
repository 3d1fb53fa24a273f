// How long a standby takes to lead after the leader is stopped or killed.
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { customResourceDefinitions } from '../src/api/crds.ts';
import { type SandboxProcess, startSandbox } from '../src/sandbox/sandbox.ts';
import { machine, summary } from './report.ts';

const HANDOVERS = [
  { signal: 'SIGTERM', times: 5, targetMs: 3_000 },
  { signal: 'SIGKILL', times: 3, targetMs: 20_000 },
] as const;

const sandbox = await startSandbox({ manifests: customResourceDefinitions() });
let started = 0;

try {
  let leader = await startReplica();
  await untilLogged(leader, 'leading');
  console.log(machine());
  for (const { signal, times, targetMs } of HANDOVERS) {
    const samples: number[] = [];
    while (samples.length < times) {
      const standby = await startReplica();
      // Lands anywhere in the leader's cycle of renewals.
      await delay(1_000 + Math.random() * 2_000);
      const signalledAt = Date.now();
      leader.kill(signal);
      await untilLogged(standby, 'leading');
      samples.push(Date.now() - signalledAt);
      leader = standby;
    }
    console.log(`${signal} → the standby leads: ${summary(samples, targetMs)}`);
  }
} finally {
  await sandbox.stop();
}

async function startReplica(): Promise<SandboxProcess> {
  const command = [
    process.execPath,
    `${import.meta.dirname}/../dist/shiftboss.js`,
    'run',
    '--leader-elect',
    '--health-probe-bind-address=0',
  ];
  const replica = sandbox.spawn(`replica-${++started}`, command);
  await untilLogged(replica, 'controller started');
  return replica;
}

async function untilLogged({ logFile }: SandboxProcess, message: string): Promise<void> {
  for (
    const deadline = Date.now() + 60_000;
    !readFileSync(logFile, 'utf8').includes(`"msg":"${message}"`);
    await delay(20)
  ) {
    if (Date.now() > deadline) throw new Error(`no "${message}" in ${logFile}`);
  }
}
