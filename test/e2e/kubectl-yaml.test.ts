import fc from 'fast-check';
import { expect, test } from 'vitest';
import { convertText } from '../../src/migrate/convert/text.ts';
import type { Target } from '../../src/migrate/options.ts';
import { renderData } from '../../src/plugin/data.ts';
import { lintSources } from '../../src/plugin/lint/lint.ts';
import { readManifests } from '../../src/plugin/lint/manifests.ts';
import { useLocalKubectl } from '../support/local-kubectl.ts';
import { standIn } from '../support/specs.ts';

// The real kubectl is the judge of what a manifest means. YAML_SEED and YAML_RUNS try other and more samples.

const SAMPLES = { seed: Number(process.env.YAML_SEED ?? 1), numRuns: Number(process.env.YAML_RUNS ?? 120) };
const kubectl = useLocalKubectl();

const printedByKubectl = (input: string, output: string) =>
  kubectl(['patch', '--local', '--type=merge', '--patch={}', '--filename=-', `--output=${output}`], input);
const readByKubectl = async (text: string): Promise<any[]> =>
  (await printedByKubectl(text, 'json')).split(/(?<=\n\}\n)/).map((object) => JSON.parse(object));
const readByUs = (text: string) => {
  const { manifests, problems } = readManifests(text);
  expect(problems).toEqual([]);
  return manifests.map(({ value }) => value);
};
function converted(text: string, to: Target) {
  const result = convertText(text, { to });
  expect(result.findings.filter(({ severity }) => severity === 'error')).toEqual([]);
  return result.text;
}
/** One by one, so that a failure shows the object. */
function expectSame(actual: unknown[], expected: unknown[]) {
  expect(actual.length).toBe(expected.length);
  for (const [index, object] of actual.entries()) expect(object).toEqual(expected[index]);
}

const oneOf = fc.constantFrom;
const joined = (part: fc.Arbitrary<string>, maxLength: number, minLength = 0) =>
  fc.array(part, { minLength, maxLength, size: 'max' }).map((parts) => parts.join(''));
const BREAKS = ['\n', '\u0085', '\u2028', '\u2029'];
const WORDS = 'on no y N ~ null true 0644 089 0o17 0X1f 0b11 1e3 1e999 1_000 .5 .inf = << 12:30 2026-01-01 --- ...';
const numberLike = joined(oneOf(...Array.from('0018_.-+exob')), 5, 1);
const character = fc.oneof(
  oneOf(...BREAKS, ' ', ' ', 'a', 'a long run of words that makes kubectl wrap the line'),
  oneOf(...Array.from('\ufeff\ufffe\uffff\ufffd\u00a0\u202e\u0000\u0007\u001b\u007f\u009f\t\r😀é')),
  oneOf(...Array.from('\'"\\#:-?,[]{}&*!|>%@`')),
);
const word = fc.oneof(oneOf(...WORDS.split(' ')), numberLike);
const text = fc.oneof(
  word,
  joined(character, 8),
  joined(oneOf(...BREAKS, '\n', ' ', 'a', 'b', '#'), 8),
  fc.string({ unit: 'binary', maxLength: 4 }),
);

const workerOptions = { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' };
const worker = (spec: object) => ({
  apiVersion: 'temporal.io/v1alpha1',
  kind: 'WorkerDeployment',
  metadata: { name: 'orders' },
  spec: { workerOptions, sunset: {}, ...spec },
});
/** The template moves, the first gate stays, and the step's gate travels in an annotation. */
const workerWith = (key: string, value: string) => {
  const gate = { workflowType: 'check', input: { [key]: value } };
  const template = {
    ...standIn('v1', { MODE: value }, { args: [value] }),
    metadata: { annotations: { [key]: value } },
  };
  const steps = [{ rampPercentage: 5, pauseDuration: '1m', gate }];
  return worker({ deployment: { template }, rollout: { strategy: 'Progressive', gate, steps } });
};
const pairs = [
  ...['a\u2028b', 'a \u2028b', ...WORDS.split(' ')].map((one) => [one, one] as const),
  ...fc.sample(fc.tuple(text, text), SAMPLES),
];
const workers = pairs.map(([key, value]) => workerWith(key, value));

async function expectRoundTrip(source: string) {
  const before = await readByKubectl(source);
  expectSame(readByUs(source), before);
  const older = converted(source, 'go');
  expectSame(
    (await readByKubectl(older)).map(({ spec }) => spec.template),
    before.map(({ spec }) => spec.deployment.template),
  );
  expectSame(await readByKubectl(converted(older, 'shiftboss')), before);
}

test("every string of kubectl's YAML is read as kubectl reads it, and survives both directions", async () => {
  // kubectl cannot write these characters as YAML, nor read the key `<<` as it writes it.
  const dumpable = workers.filter(
    (_, index) => pairs[index]![0] !== '<<' && !/[\u007f-\u009f\ufffe\uffff]/.test(pairs[index]!.join()),
  );
  const printed = await printedByKubectl(dumpable.map((object) => JSON.stringify(object)).join('\n'), 'yaml');
  // `kubectl patch` prints its objects with nothing between them.
  const dump = printed.replaceAll('\napiVersion: temporal.io', '\n---$&');
  expect(dump).toMatch(/\\L/);
  expect(dump).toMatch(/\u2028 +/);
  await expectRoundTrip(dump);
  const { findings } = lintSources([{ file: 'dump', text: dump }]);
  expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
});

test("every string of kubectl's JSON survives both directions", async () => {
  const source = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: workers });
  await expectRoundTrip(source);
});

test('kubectl reads every string of our own YAML as it was', async () => {
  const source = workers.map((object) => renderData(object, 'yaml')).join('---\n');
  expectSame(await readByKubectl(source), workers);
  await expectRoundTrip(source);
});

test('scalars of each style that people write mean what they do to kubectl, and survive both directions', async () => {
  const lineEnd = joined(oneOf(...BREAKS, '\n', '\n'), 2, 1).map((breaks) => `${breaks}${' '.repeat(12)}`);
  const lines = (...parts: string[]) => joined(fc.oneof(lineEnd, oneOf('a', 'b c', ' ', ...parts)), 7);
  const scalar = fc.oneof(
    // These have no JSON, or are the start of a list.
    word.filter((one) => !['-', '.inf'].includes(one)),
    lines().map((inner) => `a${inner}z`),
    lines("''", '\t').map((inner) => `'${inner}'`),
    lines('\\L', '\\N', '\\_', '\\ ', '\\e', '\\\n            ', '\\\\').map((inner) => `"${inner}"`),
    fc
      .tuple(oneOf('|', '|-', '|+', '>', '>-', '>+'), lines('#', '\t'))
      .map(([header, inner]) => `${header}\n${' '.repeat(12)}a${inner}`),
  );
  const manifest = (written: string) => `apiVersion: temporal.io/v1alpha1
kind: WorkerDeployment
metadata: {name: orders}
spec:
  rollout: {strategy: Progressive, steps: [{rampPercentage: 5, gate: {workflowType: "a?b", input: ":c"}}]}
  deployment:
    template:
      metadata:
        annotations:
          note: ${written}
`;
  await expectRoundTrip(fc.sample(scalar, SAMPLES).map(manifest).join('---\n'));
});
