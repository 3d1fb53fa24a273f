import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Log } from '../../support/log.ts';

/** Adds a line of the agent's own to a log. */
export function appendLine(file: string, line: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, `${new Date().toISOString()} sandbox: ${line}\n`);
  } catch {
    // A log that cannot be written must not stop a pod, and there is nowhere else to say so.
  }
}

export function fileLog(file: string): Log {
  const write = (fields: object, message: string) => appendLine(file, `${message} ${JSON.stringify(fields)}`);
  return { debug: () => {}, info: write, warn: write, error: write };
}
