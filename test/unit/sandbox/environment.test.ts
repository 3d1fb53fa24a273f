import type { Container } from 'kubernetes-types/core/v1';
import { expect, test } from 'vitest';
import { expand, resolveEnvironment } from '../../../src/sandbox/agent/environment.ts';
import { podWith, referencesTo } from './fixtures.ts';

const references = referencesTo({ 'Secret/keys': { key: '$(A)', empty: '' }, 'ConfigMap/settings': { A: 'map' } });
const resolve = async (container: Partial<Container>) =>
  Object.fromEntries(await resolveEnvironment(podWith(), { name: 'worker', ...container }, references));

test.each([
  ['$(A)-$(A)', '1-1'],
  ['$(UNKNOWN)', '$(UNKNOWN)'],
  ['$$(A)', '$(A)'],
  ['$$$(A)', '$1'],
  ['$A ${A} $(A', '$A ${A} $(A'],
  ['$(NESTED)', '$(A)'],
])('%s expands to %s', (text, expected) => {
  expect(expand(text, new Map(Object.entries({ A: '1', NESTED: '$(A)' })))).toBe(expected);
});

test('a value sees only the variables before it, and the last of a name wins', async () => {
  const envFrom = [{ configMapRef: { name: 'settings' } }, { prefix: 'P_', configMapRef: { name: 'settings' } }];
  const env = [
    { name: 'B', value: '$(A) $(C)' },
    { name: 'A', value: 'first' },
    { name: 'A', value: 'second' },
    { name: 'C' },
  ];
  expect(await resolve({ envFrom, env })).toEqual({ A: 'second', P_A: 'map', B: 'map $(C)', C: '' });
});

test('referenced values are taken as they are, and optional ones may be missing', async () => {
  const env = [
    { name: 'A', valueFrom: { fieldRef: { fieldPath: "metadata.labels['a']" } } },
    { name: 'KEY', valueFrom: { secretKeyRef: { name: 'keys', key: 'key' } } },
    { name: 'EMPTY', valueFrom: { secretKeyRef: { name: 'keys', key: 'empty' } } },
    { name: 'NO_KEY', valueFrom: { secretKeyRef: { name: 'keys', key: 'other', optional: true } } },
    { name: 'NO_MAP', valueFrom: { configMapKeyRef: { name: 'other', key: 'key', optional: true } } },
  ];
  expect(await resolve({ env })).toEqual({ A: '1', KEY: '$(A)', EMPTY: '' });
});

test.each([
  [{ envFrom: [{ secretRef: { name: 'other' } }] }, 'secret "other" not found'],
  [
    { env: [{ name: 'X', valueFrom: { configMapKeyRef: { name: 'settings', key: 'B' } } }] },
    "couldn't find key B in ConfigMap shop/settings",
  ],
])('a missing reference is named', async (container, message) => {
  await expect(resolve(container)).rejects.toMatchObject({ name: 'ConfigError', message });
});
