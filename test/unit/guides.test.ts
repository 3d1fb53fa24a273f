import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { lintSources } from '../../src/plugin/lint/lint.ts';
import { anchorsOf, blocksOf, linksOf } from '../support/markdown.ts';

const read = (path: string) => readFileSync(path, 'utf8');

/** The lines of some code, without indentation, blank lines or whole-line comments. */
function essence(code: string): string {
  const lines = code.split('\n').map((line) => line.trim());
  return `\n${lines.filter((line) => line && !/^(\/\/|#)/.test(line)).join('\n')}\n`;
}

// A snippet's source is the last file that the text links to before it.
const workersPage = read('docs/workers.md');
const snippets = blocksOf(workersPage).map(({ language, text: code, line }) => {
  const above = workersPage.split('\n').slice(0, line - 1);
  const link = linksOf(above.join('\n')).findLast((target) => target.startsWith('../'));
  return { language, code, source: join('docs', link ?? 'no link to a source') };
});

test("the worker's few lines are given in four languages", () => {
  expect(new Set(snippets.map(({ language }) => language))).toEqual(new Set(['ts', 'python', 'go', 'java']));
});

test.each(snippets)('a $language snippet is what $source has', ({ code, source }) => {
  let rest = essence(read(source));
  for (const piece of code.split(/^\s*(?:\/\/|#) …$/m).map(essence)) {
    expect(rest).toContain(piece);
    rest = rest.slice(rest.indexOf(piece) + piece.length - 1);
  }
});

test('the tutorial installs the Python SDK that the other tests run', () => {
  expect(read('docs/tutorial.md')).toContain(read('examples/python-worker/requirements.txt'));
});

test('the manifest for production has no errors and no warnings', () => {
  const sources = blocksOf(read('docs/guides/production.md')).map(({ text }) => ({ file: 'manifest', text }));
  expect(lintSources(sources)).toMatchObject({ checked: 2, findings: [] });
});

const alerts: any[] = parse(read('charts/shiftboss/files/alerts.yaml')).groups.flatMap(({ rules }: any) => rules);

test.each(alerts)('$alert leads to a section of the runbook that names it', ({ alert, annotations }) => {
  const [page, anchor] = annotations.runbook.split('#');
  const sections = read(page).split(/^## /m);
  expect(sections.find((section) => anchorsOf(`## ${section}`)[0] === anchor)).toContain(`\`${alert}\``);
});
