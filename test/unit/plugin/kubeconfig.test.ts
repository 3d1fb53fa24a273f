import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { loadClusterAccess } from '../../../src/kube/config.ts';
import { chooseContext, readKubeconfig } from '../../../src/kube/kubeconfig.ts';
import { authority, issue } from '../../support/certificates.ts';

const ca = authority('ca');
const client = issue(ca, 'client');
const directory = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
afterAll(() => rmSync(directory, { recursive: true }));

function save(name: string, content: string | object) {
  const path = join(directory, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o700 });
  return path;
}

const config = (user: object, server = 'https://one.invalid', context = 'main') => ({
  'current-context': context,
  clusters: [{ name: 'c', cluster: { server } }],
  users: [{ name: 'u', user }],
  contexts: [{ name: context, context: { cluster: 'c', user: 'u', namespace: context } }],
});
const authorization = async (access: any) => (await access.requestOptions()).headers.Authorization;

test('the first file to set something wins, and missing or empty files are skipped', () => {
  const files = [
    join(directory, 'missing'),
    save('empty', ''),
    save('one', config({ token: 'one' })),
    save('two', config({ token: 'two' }, 'https://two.invalid', 'other')),
  ];
  const merged = readKubeconfig(undefined, { KUBECONFIG: files.join(delimiter) })!;
  const first = { cluster: { server: 'https://one.invalid' }, user: { token: 'one' } };
  expect(chooseContext(merged)).toEqual({ ...first, namespace: 'main' });
  expect(chooseContext(merged, 'other')).toEqual({ ...first, namespace: 'other' });
  expect(() => chooseContext(merged, 'typo')).toThrow('no context typo; it has main, other');
});

test('a tokenFile is found beside its kubeconfig, and read afresh', async () => {
  save('nested/token', 'old\n');
  const access = loadClusterAccess(save('nested/config', config({ tokenFile: 'token' })));
  expect(await authorization(access)).toBe('Bearer old');
  save('nested/token', 'new\n');
  expect(await authorization(access)).toBe('Bearer new');
});

test('certificates come from files or data', async () => {
  save('tls/ca.pem', ca.cert);
  save('tls/key.pem', client.key);
  const file: any = config({ 'client-certificate-data': btoa(client.cert), 'client-key': 'key.pem' });
  Object.assign(file.clusters[0].cluster, { 'certificate-authority': 'ca.pem', 'tls-server-name': 'api' });
  const access = loadClusterAccess(save('tls/config', file));
  expect(await access.requestOptions()).toEqual({
    secureContext: expect.anything(),
    ca: Buffer.from(ca.cert),
    cert: Buffer.from(client.cert),
    key: Buffer.from(client.key),
    servername: 'api',
    headers: {},
  });
  save('tls/key.pem', ca.key);
  await expect(access.requestOptions()).rejects.toThrow('client certificate and key are not a matching PEM pair');
});

describe('impersonation', () => {
  const user = { as: 'a', 'as-uid': '1', 'as-groups': ['g'], 'as-user-extra': { 'acme.test/scope': ['x', 'y'] } };
  const headers = async (entry: object, flags = {}) =>
    (await loadClusterAccess(save('impersonating', config(entry)), flags).requestOptions()).headers;

  test("passes on all of the kubeconfig's fields, and a flag replaces only its own", async () => {
    const stored = {
      'Impersonate-User': ['a'],
      'Impersonate-Uid': ['1'],
      'Impersonate-Group': ['g'],
      'Impersonate-Extra-acme.test%2Fscope': ['x', 'y'],
    };
    expect(await headers(user)).toEqual(stored);
    expect(await headers(user, { as: 'b', asGroup: ['h', 'i'] })).toEqual({
      ...stored,
      'Impersonate-User': ['b'],
      'Impersonate-Group': ['h', 'i'],
    });
  });

  test('of a group alone is refused, and not left out', async () => {
    await expect(headers({}, { asGroup: ['g'] })).rejects.toThrow('needs a user: pass --as');
  });
});

describe('an auth provider', () => {
  const idToken = (exp: number) => `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.signature`;
  const oidc = (token?: string) =>
    config({ 'auth-provider': { name: 'oidc', config: { 'id-token': token, 'refresh-token': 'once' } } });
  const inHours = (hours: number) => idToken(Math.round(Date.now() / 1000) + hours * 3600);

  test('of an older kind gives its token', async () => {
    const provider = { name: 'gcp', config: { 'access-token': 'provided', expiry: '2999-01-01T00:00:00Z' } };
    const access = loadClusterAccess(save('gcp', config({ 'auth-provider': provider })));
    expect(await authorization(access)).toBe('Bearer provided');
  });

  test.each([inHours(1), 'opaque'])('for OIDC sends a stored token that has not expired (%#)', async (token) => {
    expect(await authorization(loadClusterAccess(save('oidc', oidc(token))))).toBe(`Bearer ${token}`);
  });

  test('for OIDC leaves refreshing to kubectl, and then reads its token for the same context', async () => {
    const access = loadClusterAccess(save('oidc', oidc(inHours(-1))));
    await expect(authorization(access)).rejects.toThrow('id-token has expired. Run any kubectl command');
    const fresh = inHours(1);
    save('oidc', { ...oidc(fresh), 'current-context': 'another' });
    expect(await authorization(access)).toBe(`Bearer ${fresh}`);
    await expect(authorization(loadClusterAccess(save('oidc', oidc())))).rejects.toThrow('id-token is missing');
  });
});

test('a broken file is named, and not quoted', () => {
  const path = save('broken', 'users:\n- user: {token: hunter2\n  x: [');
  expect(() => loadClusterAccess(path)).toThrow(new RegExp(`^cannot read the kubeconfig ${path}: (?![^]*hunter2)`));
});

describe('a credential plugin', () => {
  function plugin(name: string, script: string, exec: object = {}) {
    save(`${name}/login`, `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$0.runs"\n${script}\n`);
    const user = { exec: { apiVersion: 'client.authentication.k8s.io/v1', command: './login', ...exec } };
    const runs = () =>
      readFileSync(join(directory, name, 'login.runs'), 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    return { access: loadClusterAccess(save(`${name}/config`, config(user))), runs };
  }

  test('runs once for many requests, with its arguments and environment', async () => {
    const exec = { args: ['a b'], env: [{ name: 'WHO', value: 'me' }], provideClusterInfo: true };
    const { access, runs } = plugin('once', `printf '{"status":{"token":"%s-%s"}}' "$1" "$WHO"`, exec);
    expect(await Promise.all([authorization(access), authorization(access)])).toEqual([
      'Bearer a b-me',
      'Bearer a b-me',
    ]);
    await authorization(access);
    expect(runs()).toMatchObject([
      { kind: 'ExecCredential', spec: { interactive: false, cluster: { server: 'https://one.invalid' } } },
    ]);
  });

  test('runs again once its credential has expired', async () => {
    const status = {
      clientCertificateData: client.cert,
      clientKeyData: client.key,
      expirationTimestamp: '2020-01-01T00:00:00Z',
    };
    const { access, runs } = plugin('expired', `printf %s '${JSON.stringify({ status })}'`);
    await access.requestOptions();
    expect(await access.requestOptions()).toMatchObject(client);
    expect(runs()).toHaveLength(2);
  });

  test.each([
    ['failing', 'echo expired session >&2; exit 3', {}, /login failed: exit 3 expired session$/],
    ['babbling', 'echo hunter2', {}, /printed no ExecCredential with a token or a certificate$/],
    ['absent', '', { command: './other', installHint: 'Install it.' }, /not installed. Install it.$/],
    ['needy', '', { interactiveMode: 'Always' }, /needs a terminal/],
  ])('that is %s is explained', async (name, script, exec, message) => {
    await expect(plugin(name, script, exec).access.requestOptions()).rejects.toThrow(message);
  });
});
