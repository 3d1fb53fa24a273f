import { existsSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { signalGroup } from '../../../src/sandbox/process-group.ts';
import { Supervisor } from '../../../src/sandbox/supervisor.ts';

let directory: string;
let supervisor: Supervisor;

beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), 'supervisor-'));
  supervisor = new Supervisor(directory);
});
afterEach(() => supervisor.close());

const start = (...command: string[]) => supervisor.start({ command }, join(directory, 'log'));

test('a command that does not exist exits with 127', async () => {
  expect(await start(join(directory, 'absent')).exited).toEqual({ code: 127, signal: null });
});

test('a failed run quotes standard error, and a slow one is ended', async () => {
  const failing = supervisor.run({ command: ['sh', '-c', 'cat >&2; exit 3'] }, { input: 'why', timeoutMs: 20_000 });
  await expect(failing).rejects.toThrow('exited with code 3: why');
  await expect(supervisor.run({ command: ['sleep', '60'] }, { timeoutMs: 50 })).rejects.toThrow('did not finish');
});

test('what a process started ends with it', async () => {
  const { pid, exited } = start('sh', '-c', 'sleep 60 &');
  await exited;
  await expect.poll(() => signalGroup(pid, 0), { timeout: 20_000 }).toBe(false);
});

test('closing ends every process, removes the directory and refuses new processes', async () => {
  const sleeper = start('sleep', '60');
  await supervisor.close();
  expect((await sleeper.exited).signal).toBe('SIGKILL');
  expect(() => start('true')).toThrow('the sandbox has stopped');
  expect(existsSync(directory)).toBe(false);
});
