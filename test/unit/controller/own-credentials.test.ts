import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { securityOf } from '../../../src/api/connection.ts';
import { Keyring } from '../../../src/controller/connection/keyring.ts';
import { ROTATION_GRACE_MS } from '../../../src/controller/connection/own-credentials.ts';
import { KubeError } from '../../../src/kube/errors.ts';
import { readIfPresent } from '../../../src/support/files.ts';
import { authority, issue } from '../../support/certificates.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

const ca = authority('ca');
const [first, second] = [issue(ca, 'first'), issue(ca, 'second')];
const keyFile = { apiKeyFile: '/key' };
const pairFiles = { mutualTLSFilePaths: { certPath: '/tls.crt', keyPath: '/tls.key' } };
const forTemporal = { serviceAccountToken: { audience: 'temporal' } };

const tokenWith = (claims: object) => {
  const payload = { iss: 'https://issuer.test', sub: 'system:serviceaccount:home:shiftboss', ...claims };
  return `header.${Buffer.from(JSON.stringify(payload)).toString('base64url')}.signature`;
};

/** A keyring in a pod with these files, and with a namespace `shop` of these labels. */
function podWith(files: Record<string, string>, tokenPath?: string) {
  const clock = new VirtualClock(Date.now());
  const shop: { labels?: object; failure?: Error } = {};
  const kube: any = { get: async () => (shop.failure ? Promise.reject(shop.failure) : { metadata: shop }) };
  const opened: string[] = [];
  const read = async (path: string) => {
    opened.push(path);
    return files[path];
  };
  const keyring = new Keyring({ kube, clock, files: { read, tokenPath } });
  const keyFor = async (security: object) => {
    const keys = keyring.keysFor('shop', security, 0);
    await clock.advance(2_000);
    const { credentials, fault } = (await keys).controller;
    return { ...credentials?.reveal(), fault };
  };
  return { files, clock, shop, opened, keyFor };
}

describe("the controller's files", () => {
  test.for<[object, Record<string, string>, string]>([
    [keyFile, {}, "file /key does not exist in the controller's pod"],
    [keyFile, { '/key': '\n' }, 'file /key is empty'],
    [keyFile, { '/key': 'two\nlines' }, 'file /key holds a line break'],
    [keyFile, { '/key': tokenWith({ aud: 'api' }) }, 'file /key holds a ServiceAccount token'],
    [pairFiles, { '/tls.crt': first.cert.slice(0, 200), '/tls.key': first.key }, '/tls.crt is not a PEM certificate'],
    [pairFiles, { '/tls.crt': first.cert, '/tls.key': 'junk' }, '/tls.key is not an unencrypted PEM private key'],
    [pairFiles, { '/tls.crt': first.cert, '/tls.key': second.key }, 'does not belong to the certificate in /tls.crt'],
  ])('are refused with what to mend (%#)', async ([security, files, message]) => {
    expect((await podWith(files).keyFor(security)).fault?.message).toContain(message);
  });

  test('may hold a certificate and its key in one, with a CA beside it', async () => {
    const mutualTLSFilePaths = { certPath: '/both', keyPath: '/both', caPath: '/ca' };
    const key = await podWith({ '/both': first.cert + first.key, '/ca': ca.cert }).keyFor({ mutualTLSFilePaths });
    expect(key).toMatchObject({ client: { certificate: first.cert }, authorities: [ca.cert] });
  });

  test('give the last good pair while a rotation is half done, and a fault once that has lasted', async () => {
    const { files, clock, keyFor } = podWith({ '/tls.crt': first.cert, '/tls.key': first.key });
    await keyFor(pairFiles);
    files['/tls.crt'] = second.cert;
    expect((await keyFor(pairFiles)).client?.certificate).toBe(first.cert);
    files['/tls.key'] = second.key;
    expect((await keyFor(pairFiles)).client?.certificate).toBe(second.cert);

    await clock.advance(ROTATION_GRACE_MS);
    delete files['/tls.key'];
    expect((await keyFor(pairFiles)).client?.certificate).toBe(second.cert);
    await clock.advance(ROTATION_GRACE_MS);
    expect((await keyFor(pairFiles)).fault?.message).toContain('file /tls.key does not exist');
  });

  test('do not give a key that is still being written', async () => {
    const { files, clock, keyFor } = podWith({ '/key': 'old\n' });
    expect((await keyFor(keyFile)).apiKey).toBe('old');
    files['/key'] = 'new-';
    clock.after(100, () => (files['/key'] = 'new-and-whole\n'));
    expect((await keyFor(keyFile)).apiKey).toBe('new-and-whole');
  });

  test('are read only when they are small and regular', async () => {
    const directory = mkdtempSync(join(tmpdir(), 'files-'));
    onTestFinished(() => rmSync(directory, { recursive: true }));
    execFileSync('mkfifo', [join(directory, 'pipe')]);
    writeFileSync(join(directory, 'large'), Buffer.alloc(2 << 20));
    expect(await readIfPresent(join(directory, 'absent'))).toBeUndefined();
    await expect(readIfPresent(join(directory, 'pipe'))).rejects.toThrow('not a regular file');
    await expect(readIfPresent(join(directory, 'large'))).rejects.toThrow('over 1 MiB');
  });

  test.for([keyFile, pairFiles, forTemporal, { namespaceSelector: {} }])(
    'are not opened for a namespaced Connection (%#)',
    async (spec) => {
      const { keyFor, opened } = podWith({ '/key': 'key' }, '/token');
      const { fault } = await keyFor(securityOf({ metadata: { namespace: 'shop' }, spec } as any));
      expect(fault?.kind).toBe('notAllowed');
      expect(fault?.message).toContain(`sets ${Object.keys(spec)[0]}, which only a ClusterConnection may`);
      expect(opened).toEqual([]);
    },
  );
});

describe("the controller's token", () => {
  test.for([['temporal'], 'temporal'].map((aud) => ({ aud })))('is sent to its own audience (%#)', async (claims) => {
    const token = tokenWith(claims);
    expect((await podWith({ '/token': `${token}\n` }, '/token').keyFor(forTemporal)).apiKey).toBe(token);
  });

  const apiServer = 'https://kubernetes.default.svc';
  test.for([
    ['temporal', tokenWith({ aud: [apiServer] }), `has audience ${apiServer} and must have temporal alone. Set the`],
    ['temporal', tokenWith({ aud: ['temporal', apiServer] }), 'must have temporal alone'],
    ['temporal', tokenWith({}), 'has no audience'],
    ['temporal', 'opaque', 'is not a ServiceAccount token'],
    ['temporal', tokenWith({ aud: 'temporal', exp: 1 }), 'expired at 1970-01-01T00:00:01Z'],
    [apiServer, tokenWith({ aud: apiServer }), "is the API server's audience"],
    ['https://issuer.test', tokenWith({ aud: 'https://issuer.test' }), "is the API server's audience"],
  ] as const)('is held back otherwise, and not quoted (%#)', async ([audience, token, message]) => {
    const key = await podWith({ '/token': token }, '/token').keyFor({ serviceAccountToken: { audience } });
    expect(key).toEqual({ fault: { kind: 'secretInvalid', message: expect.stringContaining(message) } });
    expect(key.fault?.message).not.toContain(token);
  });

  test('is asked for by name when there is none', async () => {
    expect((await podWith({}).keyFor(forTemporal)).fault?.message).toContain('--service-account-token-path');
  });
});

describe('a namespaceSelector', () => {
  const expression = (key: string, operator: string, ...values: string[]) => ({
    matchExpressions: [{ key, operator, values }],
  });

  test.for<[object, string?]>([
    [{}],
    [{ matchLabels: { team: 'shop', empty: '' } }],
    [{ matchLabels: { team: 'bank', tier: '' } }, 'team=bank, tier='],
    [expression('team', 'In', 'bank', 'shop')],
    [expression('tier', 'In', 'a', 'b'), 'tier in (a,b)'],
    [expression('tier', 'NotIn', 'a')],
    [expression('team', 'NotIn', 'shop'), 'team!=shop'],
    [expression('empty', 'Exists')],
    [expression('constructor', 'Exists'), 'constructor'],
    [expression('tier', 'DoesNotExist')],
    [{ matchLabels: { team: 'shop' }, ...expression('empty', 'DoesNotExist') }, '!empty'],
  ])('follows the rules of Kubernetes (%#)', async ([namespaceSelector, unmet]) => {
    const { shop, keyFor } = podWith({ '/key': 'key' });
    shop.labels = { team: 'shop', empty: '' };
    const { apiKey, fault } = await keyFor({ ...keyFile, namespaceSelector });
    expect(apiKey ?? fault?.message).toMatch(unmet ? `namespace shop, which does not match ${unmet}. ` : /^key$/);
  });

  test('keeps its last answer while the API server is away, and lets nobody in unread', async () => {
    const { shop, keyFor } = podWith({ '/key': 'key' });
    const security = { ...keyFile, namespaceSelector: {} };
    shop.failure = new KubeError(0, 'no answer');
    expect((await keyFor(security)).fault?.kind).toBe('internal');
    shop.failure = undefined;
    await keyFor(security);
    shop.failure = new KubeError(0, 'no answer');
    expect((await keyFor(security)).apiKey).toBe('key');
    shop.failure = new KubeError(403, 'forbidden');
    expect((await keyFor(security)).fault?.message).toContain('Let the controller get namespaces');
  });
});
