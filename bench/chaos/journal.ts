import { cp, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Sandbox } from '../../src/sandbox/sandbox.ts';
import { messageOf } from '../../src/support/errors.ts';

const OBJECTS = 'workerdeployments,connections.temporal.io,deployments,pods,controllerrevisions,events';

/** What happened and when, and the evidence of what went wrong. */
export class Journal {
  readonly startedAt = Date.now();
  readonly violations: string[] = [];
  /** Those of the workflows that a violation is about. */
  readonly histories: Record<string, unknown> = {};
  private readonly lines: string[] = [];

  note(line: string): void {
    this.lines.push(`${new Date().toISOString()} ${line}`);
  }

  /** Notes the line, and prints it too. */
  say(line: string): void {
    this.note(line);
    console.log(`[${((Date.now() - this.startedAt) / 1000).toFixed(0).padStart(4)}s] ${line}`);
  }

  /** Resolves to a directory that outlasts the sandbox. */
  async saveEvidence(sandbox: Sandbox): Promise<string> {
    const directory = await mkdtemp(join(tmpdir(), 'shiftboss-fault-run-'));
    const files = {
      'violations.txt': this.violations.join('\n'),
      'timeline.txt': this.lines.join('\n'),
      'histories.json': JSON.stringify(this.histories, undefined, 1),
      'objects.yaml': await sandbox.kubectl(['get', OBJECTS, '--output=yaml'], { timeoutMs: 15_000 }).catch(messageOf),
    };
    for (const [name, text] of Object.entries(files)) await writeFile(join(directory, name), `${text}\n`);
    await cp(join(sandbox.directory, 'logs'), join(directory, 'logs'), { recursive: true });
    return directory;
  }
}
