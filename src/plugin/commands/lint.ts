import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, systemCodeOf } from '../../support/errors.ts';
import { counted } from '../../support/text.ts';
import { renderData } from '../data.ts';
import { readText } from '../lint/files.ts';
import { describeFinding, type Finding } from '../lint/finding.ts';
import { lintSources, type Source } from '../lint/lint.ts';
import type { LintOptions } from '../options.ts';
import { say } from '../terminal.ts';

export async function lint(paths: string[], { strict, output }: LintOptions): Promise<boolean> {
  const sources: Source[] = [];
  const unreadable: Finding[] = [];
  for (const path of new Set((await Promise.all(paths.map(filesAt))).flat())) {
    const file = path === '-' ? '<stdin>' : path;
    try {
      sources.push({ file, text: await readText(path) });
    } catch (error) {
      const missing = systemCodeOf(error) === 'ENOENT';
      unreadable.push({ file, severity: 'error', message: missing ? 'no such file' : messageOf(error) });
    }
  }
  const report = lintSources(sources);
  const findings = [...unreadable, ...report.findings];
  // Often the sign of a failed command earlier in the pipe.
  if (report.checked === 0 && findings.length === 0)
    findings.push({ file: paths.join(' '), severity: 'warning', message: "found no object of Shiftboss's kinds" });
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  if (output) process.stdout.write(renderData({ checked: report.checked, findings }, output));
  else {
    for (const finding of findings) say(describeFinding(finding));
    say(
      `${counted(report.checked, 'object')} checked: ${counted(errors, 'error')}, ${counted(findings.length - errors, 'warning')}`,
    );
  }
  return (strict ? findings.length : errors) === 0;
}

/** A directory stands for the manifests right in it, as it does for `kubectl apply -f`. */
async function filesAt(path: string): Promise<string[]> {
  const entry = path === '-' ? undefined : await stat(path).catch(() => undefined);
  if (!entry?.isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => /\.(ya?ml|json)$/i.test(name));
  return names.sort().map((name) => join(path, name));
}
