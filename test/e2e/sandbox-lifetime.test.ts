import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';

const pod = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'parent-of-one' },
  spec: { containers: [{ name: 'main', image: 'example', command: ['sh', '-c', 'trap "" TERM; sleep 601 & wait'] }] },
};
const PARENT_SCRIPT = `
  import { runSandbox } from ${JSON.stringify(new URL('../../src/cli/sandbox.ts', import.meta.url).href)};
  await runSandbox({ manifests: [${JSON.stringify(pod)}], controllerCommand: () => ['sleep', '602'] });`;

let temporary: string;
let parent: ChildProcess;
let output: string;

beforeEach(() => {
  temporary = mkdtempSync(join(tmpdir(), 'lifetime-'));
  output = '';
  // In a group of its own, as a shell would run it.
  parent = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '--eval', PARENT_SCRIPT], {
    detached: true,
    env: { ...process.env, TMPDIR: temporary },
  });
  for (const stream of [parent.stdout, parent.stderr]) stream?.on('data', (chunk) => (output += chunk));
});

afterEach(async () => {
  parent.kill('SIGKILL');
  await eventually(sandboxDirectories).toEqual([]);
  rmSync(temporary, { recursive: true, force: true, maxRetries: 10 });
});

const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 60_000, interval: 100 });
const sandboxDirectories = () => readdirSync(temporary).filter((name) => name.startsWith('shiftboss-'));

function liveProcesses() {
  const lines = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' }).split('\n');
  return lines.flatMap((line) => {
    const [pid, parentPid, state, ...args] = line.trim().split(/\s+/);
    return state && !state.startsWith('Z')
      ? [{ pid: Number(pid), parent: Number(parentPid), args: args.join(' ') }]
      : [];
  });
}

function family(of = parent.pid, all = liveProcesses()): typeof all {
  return all.filter((one) => one.parent === of).flatMap((child) => [child, ...family(child.pid, all)]);
}

async function familyOnceRunning(...commands: string[]) {
  for (const command of commands) {
    await eventually(() => family().some(({ args }) => args.includes(command) && !args.includes('sh -c'))).toBe(true);
  }
  return family();
}

async function wholeFamily() {
  await eventually(() => output).toContain('export KUBECONFIG=');
  expect(sandboxDirectories()).toHaveLength(1);
  return familyOnceRunning('etcd', 'kube-apiserver', 'kube-controller-manager', 'start-dev', 'sleep 601', 'sleep 602');
}

function listeningHosts(pids: (number | undefined)[]): Set<string | undefined> {
  const sockets = execFileSync('ss', ['-Hltunp'], { encoding: 'utf8' }).split('\n');
  const ours = sockets.filter((line) => pids.some((pid) => line.includes(`pid=${pid},`)));
  return new Set(ours.map((line) => line.split(/\s+/)[4]?.replace(/:\d+$/, '')));
}

async function expectNothingLeftOf(members: { pid: number }[]): Promise<void> {
  await eventually(() => liveProcesses().filter(({ pid }) => members.some((one) => one.pid === pid))).toEqual([]);
  await eventually(sandboxDirectories).toEqual([]);
}

test('it listens on loopback only, and Ctrl-C ends it cleanly and leaves nothing', async () => {
  const members = await wholeFamily();
  // Only Linux has `ss`.
  if (process.platform === 'linux')
    expect(listeningHosts([parent.pid, ...members.map(({ pid }) => pid)])).toEqual(new Set(['127.0.0.1']));
  process.kill(-Number(parent.pid), 'SIGINT');
  expect(await once(parent, 'exit')).toEqual([0, null]);
  expect(sandboxDirectories()).toEqual([]);
  await expectNothingLeftOf(members);
});

test('SIGKILL leaves nothing', async () => {
  const members = await wholeFamily();
  parent.kill('SIGKILL');
  await expectNothingLeftOf(members);
});

test('Ctrl-C while it starts leaves nothing', async () => {
  const members = await familyOnceRunning('kube-apiserver');
  process.kill(-Number(parent.pid), 'SIGINT');
  await expectNothingLeftOf(members);
});

test('a server that dies ends it with the reason', async () => {
  const members = await wholeFamily();
  process.kill(Number(members.find(({ args }) => args.includes('start-dev'))?.pid), 'SIGKILL');
  expect(await once(parent, 'close')).toEqual([1, null]);
  expect(output).toContain('temporal was killed by SIGKILL');
  await expectNothingLeftOf(members);
});
