import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { KINDS } from '../../src/plugin/lint/kinds.ts';
import { lintSources } from '../../src/plugin/lint/lint.ts';
import { isMap, type JsonMap } from '../../src/support/json.ts';
import { anchorsOf, blocksOf, linksOf } from '../support/markdown.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const SOURCE_FOLDERS = ['.github', 'bench', 'charts', 'deploy', 'docs', 'examples', 'scripts', 'src', 'test'];

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

function filesIn(folder: string): string[] {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isFile()) return [path];
    const isOurs = folder === '' ? SOURCE_FOLDERS.includes(entry.name) : !/^\.|^node_modules$/.test(entry.name);
    return entry.isDirectory() && isOurs ? filesIn(path) : [];
  });
}

const files = filesIn('');
const pages = files.filter((file) => file.endsWith('.md'));

/** `target` is a path from the root of the repository, with or without an anchor. */
function exists(target: string): boolean {
  const [path = '', anchor] = target.split('#');
  if (!existsSync(join(ROOT, path))) return false;
  return anchor === undefined || !path.endsWith('.md') || anchorsOf(read(path)).includes(anchor);
}

function targetsOf(page: string, markdown = read(page)): string[] {
  return linksOf(markdown)
    .filter((link) => !/^[a-z]+:/.test(link))
    .map((link) => (link.startsWith('#') ? page + link : join(dirname(page), link)));
}

describe('links', () => {
  test('each one in a Markdown file leads to a file, and to a heading in it', () => {
    const broken = pages.flatMap((page) => targetsOf(page).flatMap((to) => (exists(to) ? [] : `${page} → ${to}`)));
    expect(broken).toEqual([]);
  });

  test('each page that the code, the chart or an example names exists', () => {
    const named = files
      .filter((file) => !/\.(md|png)$/.test(file))
      .flatMap((file) =>
        [...read(file).matchAll(/\bdocs\/[\w/-]+\.(?:md|png)(?:#[\w-]+)?/g)].map(([to]) => ({ file, to })),
      );
    expect(named).not.toEqual([]);
    expect(named.filter(({ to }) => !exists(to))).toEqual([]);
  });

  test('the index lists every page', () => {
    const listed = ['docs/README.md', ...targetsOf('docs/README.md')];
    expect(pages.filter((page) => page.startsWith('docs/') && !listed.includes(page))).toEqual([]);
  });

  test('a missing file or heading is noticed, and code is not taken for a link', () => {
    const markdown = '[a](../LICENSE) [b](gone.txt) [`c`](#guides) [d](#gone) `[e](no)`\n```\n[f](no)\n```\n';
    const broken = targetsOf('docs/README.md', markdown).filter((to) => !exists(to));
    expect(broken.map((to) => to.slice('docs/'.length))).toEqual(['gone.txt', 'README.md#gone']);
  });
});

const SPEC_FIELDS = Object.keys(
  KINDS.find(({ kind }) => kind === 'WorkerDeployment')?.schema.properties?.spec?.properties ?? {},
);
/** A Deployment, a resource template and the chart's values have fields of these names too. */
const AMBIGUOUS = ['replicas', 'template'];

/** A part of a WorkerDeployment's spec, with or without `spec:` above it, is given the least that makes it whole. */
function completed(document: unknown): unknown {
  if (!isMap(document) || 'apiVersion' in document) return document;
  const spec = isMap(document.spec) ? document.spec : document;
  if (!Object.keys(spec).some((key) => SPEC_FIELDS.includes(key) && !AMBIGUOUS.includes(key))) return document;
  const template = { spec: { containers: [{ name: 'worker', image: 'orders:v1' }] } };
  const pods = spec.workerGroups || spec.template ? {} : { deployment: { template, ...(spec.deployment as JsonMap) } };
  const workerOptions = {
    connectionRef: { name: 'temporal' },
    temporalNamespace: 'default',
    ...(spec.workerOptions as JsonMap),
  };
  return {
    apiVersion: 'temporal.io/v1alpha1',
    kind: 'WorkerDeployment',
    metadata: { name: 'orders' },
    spec: { ...spec, ...pods, workerOptions },
  };
}

/** Lint's advice is left out, since an example shows one thing and omits the rest. */
function lintBlock(yaml: string): { checked: number; errors: string[] } {
  const documents = parseAllDocuments(yaml, { version: '1.1' });
  const malformed = documents.flatMap(({ errors }) => errors.map(({ message }) => message));
  if (malformed.length > 0) return { checked: 0, errors: malformed };
  const sources = documents
    .map((document) => completed(document.toJS()))
    .filter((object) => isMap(object) && 'apiVersion' in object)
    .map((object) => ({ file: 'block', text: JSON.stringify(object) }));
  const { checked, findings } = lintSources(sources);
  const errors = findings.filter(({ severity }) => severity === 'error');
  return { checked, errors: errors.map(({ field, message }) => `${field}: ${message}`) };
}

describe('YAML blocks', () => {
  test('each parses, and each manifest or part of a spec passes lint', () => {
    const results = pages.flatMap((page) =>
      blocksOf(read(page))
        .filter(({ language }) => language === 'yaml')
        .map(({ text, line }) => ({ place: `${page}:${line}`, ...lintBlock(text) })),
    );
    expect(results.filter(({ errors }) => errors.length > 0)).toEqual([]);
    expect(results.filter(({ checked }) => checked > 0).length).toBeGreaterThan(10);
  });

  test.for([
    ['a manifest', 'apiVersion: temporal.io/v1alpha1\nkind: Connection\nmetadata: {name: a}\nspec: {}', 'hostPort'],
    ['a part of a spec', 'rollout: { strategy: Slowly }', 'spec.rollout.strategy'],
    ['a part under spec', 'spec:\n  sunset: { deleteDelay: 7d }', 'spec.sunset.deleteDelay'],
    ['malformed YAML', 'rollout: {', 'Flow map'],
  ])('a mistake in %s is noticed', ([, yaml = '', expected = '']) => {
    expect(lintBlock(yaml).errors).toEqual([expect.stringContaining(expected)]);
  });
});
