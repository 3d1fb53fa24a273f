import { readdirSync, readFileSync } from 'node:fs';

/** Linux reports CPU time to programs in hundredths of a second, whatever its own tick. */
const TICK_MS = 10;

export interface Usage {
  cpuMs: number;
  /** Resident, in millions of bytes. */
  megabytes: number;
  /** The kernel's own high-water mark, which no sample can miss. */
  peakMegabytes: number;
}

/** Of a whole process group, so that a wrapper or a child is counted too. */
export function usageOf(groupId: number): Usage {
  const usage = { cpuMs: 0, megabytes: 0, peakMegabytes: 0 };
  for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    const stat = readUnlessGone(`/proc/${pid}/stat`);
    // The fields after the program's name, which may hold spaces. The first is the third of proc(5).
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (Number(fields[2]) !== groupId) continue;
    for (const ticks of fields.slice(11, 15)) usage.cpuMs += Number(ticks) * TICK_MS;
    const status = readUnlessGone(`/proc/${pid}/status`);
    const megabytes = (field: string) =>
      (Number(new RegExp(`^${field}:\\s*(\\d+) kB`, 'm').exec(status)?.[1] ?? 0) * 1024) / 1e6;
    usage.megabytes += megabytes('VmRSS');
    usage.peakMegabytes += megabytes('VmHWM');
  }
  return usage;
}

/** The time that all cores together have spent on any work. */
export function machineCpuMs(): number {
  const [, user, nice, system, , , interrupts, softInterrupts] = readFileSync('/proc/stat', 'utf8').split(/\s+/, 8);
  return [user, nice, system, interrupts, softInterrupts].reduce((sum, ticks) => sum + Number(ticks) * TICK_MS, 0);
}

function readUnlessGone(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
