import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { convertText } from '../../../src/migrate/convert/text.ts';
import { renderData } from '../../../src/plugin/data.ts';
import { decode, readText } from '../../../src/plugin/lint/files.ts';
import { lintSources } from '../../../src/plugin/lint/lint.ts';
import { readManifests } from '../../../src/plugin/lint/manifests.ts';

const SEEDED = { seed: 1, numRuns: 300 };

const times = (count: number, line: (index: number) => string) => Array.from({ length: count }, (_, at) => line(at));
const problemsOf = (text: string) => readManifests(text).problems.map(({ line, message }) => `${line}: ${message}`);
const repeating = (kib: number, count: number) =>
  `a: &a ${'x'.repeat(kib * 1024)}\nb: [${times(count, () => '*a').join()}]\n`;
const flow = (levels: number) => `a: ${'['.repeat(levels - 1)}1${']'.repeat(levels - 1)}`;
const block = (levels: number) => `a:\n${'- '.repeat(levels - 1)}1\nb: 1`;

test.for<[string, (amount: number) => string, number, RegExp]>([
  ['levels of brackets', flow, 200, /^1: it is nested more than 200 levels deep; flatten it$/],
  ['levels of dashes', block, 200, /^2: it is nested more than 200/],
  [
    'levels through aliases',
    (levels) =>
      `${flow(101).replace('a: ', 'a: &a ')}\n${flow(levels - 100)
        .replace('a:', 'b:')
        .replace('1', '*a')}`,
    200,
    /^2: it is nested more than 200/,
  ],
  ['documents', (count) => '---\n'.repeat(count), 10_000, /: the file has more than 10000 documents; split it$/],
  ['aliases', (count) => repeating(0, count), 1_999, /^2: .* more than 2000 anchors and aliases.*; use fewer$/],
  ['repeats in a document', (count) => repeating(100, count), 29, /^2: the document is over 3 MiB .*; split it/],
  [
    'repeats in a file',
    (count) => times(count, () => repeating(100, 20)).join('---\n'),
    4,
    /^14: the file's aliases repeat more than 8 MiB; split it$/,
  ],
])('a file may have only so many %s', ([, text, most, refusal]) => {
  expect(problemsOf(text(most))).toEqual([]);
  expect(problemsOf(text(most + 1))).toEqual([expect.stringMatching(refusal)]);
});

test.for<[string, string, RegExp]>([
  ['brackets far beyond the stack', flow(100_000), /nested more than 200/],
  ['dashes far beyond the stack', block(100_000), /nested more than 200/],
  ['a merge into itself', 'a: &a\n  <<: *a', /alias \*a is inside its own anchor; write the value out/],
  ['an alias with no anchor', 'hosts: [*.example.com]', /no anchor before it; add one, or put the value in quotes/],
  [
    'merges that multiply',
    ['a0: &a0 {x: 1}', ...times(40, (at) => `a${at + 1}: &a${at + 1} {<<: [*a${at}, *a${at}]}`)].join('\n'),
    /anchors and aliases/,
  ],
])('lint and convert both refuse %s', ([, text, refusal]) => {
  const expected = [{ severity: 'error', line: expect.any(Number), message: expect.stringMatching(refusal) }];
  expect(lintSources([{ file: 'f', text }]).findings).toMatchObject(expected);
  expect(convertText(text, { to: 'shiftboss' }).findings).toMatchObject(expected);
});

test('lint shows the first hundred findings of an object, and counts the rest', () => {
  const text = `apiVersion: temporal.io/v1alpha1\nkind: Connection\nmetadata: {name: a}\nspec:\n  hostPort: a:1\n${times(130, (at) => `  k${at}: 1\n`).join('')}`;
  const { findings } = lintSources([{ file: 'f', text }]);
  expect(findings).toHaveLength(101);
  expect(findings[100]).toMatchObject({ severity: 'error', message: expect.stringMatching(/^30 more findings/) });
});

test('a dense document is refused before it has been parsed to its end', () => {
  expect(problemsOf(`a: [${'\n'.repeat(1_100_000)}]`)).toEqual([
    expect.stringMatching(/^9999\d\d: the document has more than 1000000 YAML tokens; split it$/),
  ]);
});

test('a file may have 8 MiB', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'manifests-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const read = (bytes: number) => {
    writeFileSync(join(directory, 'f'), Buffer.alloc(bytes, '#'));
    return readText(join(directory, 'f'));
  };
  expect(await read(2 ** 23)).toHaveLength(2 ** 23);
  await expect(read(2 ** 23 + 1)).rejects.toThrow('larger than 8 MiB; split it');
});

test('any object is read back from YAML or JSON, in each encoding and with each line ending', () => {
  const property = fc.property(
    fc.jsonValue({ stringUnit: 'grapheme' }).map((value) => JSON.parse(JSON.stringify({ value }))),
    fc.constantFrom('yaml', 'json'),
    fc.constantFrom('\n', '\r\n'),
    fc.constantFrom<[string, BufferEncoding]>(['', 'utf8'], ['\ufeff', 'utf8'], ['\ufeff', 'utf16le']),
    (object, format, ending, [mark, encoding]) => {
      const bytes = Buffer.from(mark + renderData(object, format).replaceAll('\n', ending), encoding);
      const { manifests, problems } = readManifests(decode(bytes));
      expect([problems, manifests.map(({ value }) => value)]).toEqual([[], [object]]);
    },
  );
  fc.assert(property, SEEDED);
});

test('any jumble of YAML gives findings with a line, and never throws', () => {
  const head = 'apiVersion: temporal.io/v1alpha1\nkind: WorkerDeployment\nmetadata: {name: a}\n';
  const pieces = [
    'spec: ',
    'template: ',
    'items: ',
    '<<: ',
    '&a ',
    '*a ',
    '- ',
    '? ',
    '!!set ',
    '!!omap ',
    '!!binary ',
  ];
  const piece = fc.constantFrom(head, ...pieces, ...'[]{},"|#1'.split(''), '\n', '\n  ', '\n---\n');
  const property = fc.property(fc.array(piece, { maxLength: 14, size: 'max' }), (parts) => {
    const { findings } = lintSources([{ file: 'f', text: parts.join('') }]);
    expect(findings.filter(({ line, message }) => !line || /call stack|Cannot read/.test(message))).toEqual([]);
  });
  fc.assert(property, { ...SEEDED, numRuns: 1000 });
});
