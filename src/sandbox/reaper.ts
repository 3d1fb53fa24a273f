// A process of its own, which cleans up after a sandbox however its parent ends.
// Standard input carries `+ID` when a process group starts and `-ID` when it has ended. The kernel closes that
// pipe when the parent dies, even by SIGKILL.
import { rm } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { signalGroup } from './process-group.ts';

const directory = process.argv[2];
if (!directory) throw new Error('the reaper needs the sandbox directory as its argument');

// Whoever signals the parent's whole process tree must not stop the clean-up.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});

const groups = new Set<number>();
try {
  for await (const line of createInterface({ input: process.stdin })) {
    const id = Number(line.slice(1));
    if (line.startsWith('-')) groups.delete(id);
    // To kill(2), 0 and 1 would mean our own group and every process.
    else if (Number.isInteger(id) && id > 1) groups.add(id);
  }
} finally {
  for (const id of groups) signalGroup(id, 'SIGKILL');
  // A dying process may still write files. The wait is bounded because a zombie counts as a member of its group.
  for (let waits = 0; waits < 50 && [...groups].some((id) => signalGroup(id, 0)); waits++) await delay(20);
  await rm(directory, { recursive: true, force: true, maxRetries: 5 });
}
