import type { Volume } from 'kubernetes-types/core/v1';
import { expect, test } from 'vitest';
import { mountsOf, redirect } from '../../../src/sandbox/agent/mounts.ts';
import { volumeFiles } from '../../../src/sandbox/agent/volumes.ts';
import { podWith, referencesTo } from './fixtures.ts';

const references = referencesTo({ 'Secret/tls': { crt: 'C', key: 'K' } });
const filesOf = async (volume: Omit<Volume, 'name'>) =>
  (await volumeFiles(podWith(), { name: 'v', ...volume }, references)).map(({ path, content, mode }) => [
    path,
    content.toString(),
    mode,
  ]);

test('a projected volume gathers its sources', async () => {
  const sources = [
    { secret: { name: 'tls', items: [{ key: 'key', path: 'private/key', mode: 0o400 }] } },
    { configMap: { name: 'absent', optional: true } },
    { downwardAPI: { items: [{ path: 'labels', fieldRef: { fieldPath: 'metadata.labels' } }] } },
    { serviceAccountToken: { path: 'token', audience: 'temporal' } },
  ];
  expect(await filesOf({ projected: { defaultMode: 0o644, sources } })).toEqual([
    ['private/key', 'K', 0o400],
    ['labels', 'a="1"\nb="2"', 0o644],
    ['token', 'token for temporal', 0o644],
  ]);
});

test('a key that a volume lists must exist', async () => {
  const secret = { secretName: 'tls', items: [{ key: 'ca', path: 'ca' }] };
  await expect(filesOf({ secret })).rejects.toThrow('non-existent secret key: ca');
});

const volumes = new Map(Object.entries({ tls: '/pod/tls', data: '/pod/data' }));

test.each([
  ['/etc/tls', '/pod/tls'],
  ['/etc/tls/tls.key', '/pod/tls/tls.key'],
  ['/etc/tls/inner/x', '/pod/data/blue/x'],
  ['--key=/etc/tls/tls.key', '--key=/pod/tls/tls.key'],
  ['/etc/tls-ca/ca.crt', '/etc/tls-ca/ca.crt'],
  ['cat /etc/tls/tls.key', 'cat /etc/tls/tls.key'],
])('%s is redirected to %s', (value, expected) => {
  const volumeMounts = [
    { name: 'tls', mountPath: '/etc/tls/' },
    { name: 'data', mountPath: '/etc/tls/inner', subPathExpr: '$(COLOUR)' },
  ];
  expect(redirect(value, mountsOf({ name: 'c', volumeMounts }, volumes, new Map([['COLOUR', 'blue']])))).toBe(expected);
});

test('a subPath cannot leave its volume', () => {
  const volumeMounts = [{ name: 'data', mountPath: '/data', subPathExpr: '$(UP)' }];
  expect(() => mountsOf({ name: 'c', volumeMounts }, volumes, new Map([['UP', '../x']]))).toThrow('must not contain');
});
