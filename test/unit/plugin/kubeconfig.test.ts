import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { loadClusterAccess } from '../../../src/kube/config.ts';
import { chooseContext, readKubeconfig } from '../../../src/kube/kubeconfig.ts';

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

test('certificates come from files or data, and impersonation is passed on', async () => {
  save('tls/ca.pem', 'ca');
  save('tls/key.pem', 'key');
  const file: any = config({
    'client-certificate-data': btoa('cert'),
    'client-key': 'key.pem',
    as: 'a',
    'as-groups': ['g'],
  });
  Object.assign(file.clusters[0].cluster, { 'certificate-authority': 'ca.pem', 'tls-server-name': 'api' });
  expect(await loadClusterAccess(save('tls/config', file)).requestOptions()).toEqual({
    ca: Buffer.from('ca'),
    cert: Buffer.from('cert'),
    key: Buffer.from('key'),
    servername: 'api',
    headers: { 'Impersonate-User': 'a', 'Impersonate-Group': ['g'] },
  });
});

test('a proxy gets an agent with our certificates, and an auth provider gives the token', async () => {
  const provider = { name: 'gcp', config: { 'access-token': 'provided', expiry: '2999-01-01T00:00:00Z' } };
  const file: any = config({ 'auth-provider': provider });
  Object.assign(file.clusters[0].cluster, {
    'proxy-url': 'http://proxy.invalid:3128',
    'certificate-authority-data': btoa('ca'),
  });
  const options: any = await loadClusterAccess(save('proxied', file)).requestOptions();
  expect(options.headers.Authorization).toBe('Bearer provided');
  expect([options.agent.proxy.host, String(options.agent.options.ca), options.rejectUnauthorized]).toEqual([
    'proxy.invalid:3128',
    'ca',
    undefined,
  ]);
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
    const status = { clientCertificateData: 'cert', clientKeyData: 'key', expirationTimestamp: '2020-01-01T00:00:00Z' };
    const { access, runs } = plugin('expired', `echo '${JSON.stringify({ status })}'`);
    await access.requestOptions();
    expect(await access.requestOptions()).toMatchObject({ cert: 'cert', key: 'key' });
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
