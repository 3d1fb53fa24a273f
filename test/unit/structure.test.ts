import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

/** Lints these files under the project's rules, and returns the rule that each one breaks. */
function brokenRules(files: Record<string, string>) {
  const root = mkdtempSync(join(tmpdir(), 'layers-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const config of ['.oxlintrc.json', '.oxlintrc.generated.json']) cpSync(config, join(root, config));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  const { stdout } = spawnSync(resolve('node_modules/.bin/oxlint'), ['--format=json'], { cwd: root, encoding: 'utf8' });
  return Object.fromEntries(JSON.parse(stdout).diagnostics.map(({ filename, code }: any) => [filename, code]));
}

const importing = (from: string) => `import { thing } from '${from}';\nexport const used = thing;\n`;

test('an import that runs upward, or brings I/O into pure code, fails the linter at any depth', () => {
  const forbidden = {
    'src/plan/templates/http.ts': '../../kube/client.ts',
    'src/plan/workers/autoscaling/clock.ts': '../../../support/clock.ts',
    'src/plan/rollout/analysis/prometheus.ts': '../../../prometheus/client.ts',
    'src/plan/rollout/analysis/pool.ts': '../../../temporal/pool.ts',
    'src/plan/core/files.ts': 'node:fs',
    'src/plan/core/upward.ts': '../retirement/sunset.ts',
    'src/plan/workers/autoscaling/upward.ts': '../../rollout/readiness.ts',
    'src/plan/health/entry.ts': '../plan.ts',
    'src/plugin/screen/planner.ts': '../../plan/core/versions.ts',
    'src/model/planner.ts': '../plan/core/versions.ts',
  };
  const allowed = {
    'src/plan/rollout/analysis/downward.ts': '../../workers/changes.ts',
    'src/plan/workers/autoscaling/objects.ts': '../../../kube/objects.ts',
  };
  const files = Object.entries({ ...forbidden, ...allowed }).map(([path, from]) => [path, importing(from)]);
  expect(brokenRules(Object.fromEntries(files))).toEqual(
    Object.fromEntries(Object.keys(forbidden).map((path) => [path, 'eslint(no-restricted-imports)'])),
  );
});

test('so do a clock in the planner, and a function with too many branches', () => {
  const branches = Array.from({ length: 20 }, (_, index) => `if (n === ${index}) return ${index};`).join('\n');
  expect(
    brokenRules({
      'src/plan/rollout/analysis/now.ts': 'export const now = Date.now();\n',
      'src/cli/dense.ts': `export function dense(n: number) {\n${branches}\nreturn n;\n}\n`,
    }),
  ).toEqual({
    'src/plan/rollout/analysis/now.ts': 'eslint(no-restricted-properties)',
    'src/cli/dense.ts': 'eslint(complexity)',
  });
});

test("calling the rollout's policy before the workers' does not compile", () => {
  const root = mkdtempSync(join(tmpdir(), 'order-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  cpSync('src', join(root, 'src'), { recursive: true });
  symlinkSync(resolve('node_modules'), join(root, 'node_modules'));
  const config = { extends: resolve('tsconfig.json'), compilerOptions: { types: [] }, include: ['src/plan/plan.ts'] };
  writeFileSync(join(root, 'tsconfig.json'), JSON.stringify(config));

  const source = readFileSync('src/plan/plan.ts', 'utf8');
  const [rollout] = /^ {2}const progress = .*planProgress.*\n/m.exec(source)!;
  const swapped = source.replace(rollout, '').replace('  const workers = combined(', `${rollout}$&`);
  writeFileSync(join(root, 'src/plan/plan.ts'), swapped);
  const { stdout } = spawnSync(resolve('node_modules/.bin/tsc'), { cwd: root, encoding: 'utf8' });
  expect(stdout).toContain("Block-scoped variable 'workers' used before its declaration");
});
