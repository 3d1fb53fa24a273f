import { describe, expect, test } from 'vitest';
import {
  connectionHash,
  connectsAs,
  credentialUse,
  credentialUseIn,
  reconnected,
} from '../../../src/render/connection.ts';
import { workerTemplate } from '../../../src/render/pod-template.ts';
import { sha256Hex } from '../../../src/support/hash.ts';

const endpoint = { hostPort: 'temporal:7233', namespace: 'payments' };
const elsewhere = { ...endpoint, hostPort: 'cloud:7233' };
const slot = { owner: { namespace: 'shop', name: 'orders' }, buildID: 'v1', group: 'default' };
const apiKey = { apiKeySecretRef: { name: 'key', key: 'token' } };
const mutual = { mutualTLSSecretRef: { name: 'client' } };
const privateCA = { tls: { caCertSecretRef: { name: 'ca' } } };
const token = { serviceAccountToken: { audience: 'temporal' } };
const keyFile = { apiKeyFile: '/vault/key' };
const certificateFiles = { mutualTLSFilePaths: { certPath: '/tls/crt', keyPath: '/tls/key' } };

const variables = (...entries: string[]) =>
  entries.map((entry) => entry.split('=')).map(([name, value]) => ({ name, value }));
const pod = (env: object[] = [], spec: object = {}): any => ({
  spec: { containers: [{ name: 'worker', env }], ...spec },
});
const envOf = (template: any) =>
  template.spec.containers[0].env.map(({ name, value }: any) => `${name}=${value ?? 'ref'}`);
const IDENTITY = ['TEMPORAL_NAMESPACE=payments', 'TEMPORAL_DEPLOYMENT_NAME=shop/orders', 'TEMPORAL_WORKER_BUILD_ID=v1'];

describe('the connection hash', () => {
  test("is that of Temporal's Go controller", () => {
    expect(connectionHash(endpoint)).toBe('bd437636002ac3e9058baa1583ae546b5fb693f4175b7d66449b1f9002250b82');
    expect(connectionHash(endpoint, { ...privateCA, ...apiKey })).toBe(
      'a4bfdbd368f4f37731d36913de599b0f5e950005c2950741268bd21e78b074cb',
    );
  });

  test("covers a token's audience and lifetime, and no path or selector", () => {
    expect(connectionHash(endpoint, token)).toBe(sha256Hex(['temporal:7233', 'sa-token', 'temporal', 3600].join('\0')));
    expect(connectionHash(endpoint, keyFile)).toBe(connectionHash(endpoint, certificateFiles));
    expect(connectionHash(endpoint, keyFile)).not.toBe(connectionHash(endpoint));
    expect(connectionHash(endpoint, { namespaceSelector: { matchLabels: { a: 'b' } } })).toBe(connectionHash(endpoint));
  });

  test('ignores credentials that the pods do not get', () => {
    expect(connectionHash(endpoint, { ...mutual, workerCredentials: apiKey })).toBe(connectionHash(endpoint, apiKey));
  });
});

describe('a new template', () => {
  test('gets a client certificate after the identity, and init containers get nothing', () => {
    const initContainers = [{ name: 'init' }];
    const template = workerTemplate(slot, pod([], { initContainers }), endpoint, {
      ...mutual,
      tls: { serverName: 'front' },
    });
    expect(envOf(template)).toEqual([
      'TEMPORAL_ADDRESS=temporal:7233',
      ...IDENTITY,
      'TEMPORAL_TLS_SERVER_NAME=front',
      'TEMPORAL_TLS=true',
      'TEMPORAL_TLS_CLIENT_KEY_PATH=/etc/temporal/tls/tls.key',
      'TEMPORAL_TLS_CLIENT_CERT_PATH=/etc/temporal/tls/tls.crt',
    ]);
    expect(template.spec).toMatchObject({
      containers: [{ volumeMounts: [{ name: 'temporal-tls', mountPath: '/etc/temporal/tls' }] }],
      volumes: [{ name: 'temporal-tls', secret: { secretName: 'client' } }],
    });
    expect(template.spec?.initContainers).toEqual([{ name: 'init' }]);
  });

  test('gets a token of its own', () => {
    const template = workerTemplate(slot, pod(), endpoint, { ...token, ...privateCA });
    const mountPath = '/var/run/secrets/temporal.io/serviceaccount';
    expect(envOf(template).slice(4)).toEqual([
      'TEMPORAL_TLS=true',
      `TEMPORAL_API_KEY_FILE=${mountPath}/token`,
      'TEMPORAL_TLS_SERVER_CA_CERT_PATH=/etc/temporal/tls-ca/ca.crt',
    ]);
    const serviceAccountToken = { audience: 'temporal', expirationSeconds: 3600, path: 'token' };
    const name = 'temporal-sa-token';
    expect(template.spec?.volumes).toContainEqual({ name, projected: { sources: [{ serviceAccountToken }] } });
    expect(template.spec?.containers[0]?.volumeMounts).toContainEqual({ name, mountPath, readOnly: true });
    expect(connectsAs(template, endpoint, { serviceAccountToken: { audience: 'other' }, ...privateCA })).toBe(false);
  });

  test.each([keyFile, certificateFiles])("gets only TLS from the controller's files (%#)", (files) => {
    expect(workerTemplate(slot, pod(), endpoint, files).spec).toEqual(
      pod(variables('TEMPORAL_ADDRESS=temporal:7233', ...IDENTITY, 'TEMPORAL_TLS=true')).spec,
    );
  });

  test.each([token, keyFile, certificateFiles])('gets workerCredentials in place of all that (%#)', (own) => {
    expect(workerTemplate(slot, pod(), endpoint, { ...own, workerCredentials: apiKey })).toEqual(
      workerTemplate(slot, pod(), endpoint, apiKey),
    );
  });

  test('keeps a token that the user projects, and notes nothing new about it', () => {
    const volumes = [{ name: 'temporal-sa-token', projected: { sources: [] } }];
    const own = ['TEMPORAL_TLS=true', 'TEMPORAL_API_KEY_FILE=/mine/token'];
    const template = workerTemplate(slot, pod(variables(...own), { volumes }), endpoint);
    expect(Object.values(template.metadata?.annotations ?? {})).toContain('worker/TEMPORAL_TLS');
    expect([connectsAs(template, endpoint), credentialUseIn(template)]).toEqual([true, undefined]);
    const moved = reconnected(reconnected(template, endpoint, token), elsewhere);
    expect([envOf(moved).slice(0, 2), moved.spec?.volumes]).toEqual([own, volumes]);
  });

  test("keeps the user's variables, once and in their place, also through a change of Connection", () => {
    const own = ['TEMPORAL_WORKER_BUILD_ID=v1', 'TEMPORAL_ADDRESS=localhost:7233', 'TEMPORAL_TLS=false'];
    const template = workerTemplate(slot, pod(variables(...own)), endpoint, { ...apiKey, ...privateCA });
    const start = [...own, ...IDENTITY.slice(0, 2)];
    expect(envOf(template)).toEqual([
      ...start,
      'TEMPORAL_API_KEY=ref',
      'TEMPORAL_TLS_SERVER_CA_CERT_PATH=/etc/temporal/tls-ca/ca.crt',
    ]);
    expect(envOf(reconnected(template, elsewhere))).toEqual(start);
  });
});

describe('reconnecting', () => {
  const modes = [
    {},
    apiKey,
    mutual,
    privateCA,
    { ...mutual, ...privateCA },
    { ...apiKey, tls: { serverName: 'front' } },
    token,
    { serviceAccountToken: { audience: 'other', expirationSeconds: 600 }, ...privateCA },
    keyFile,
  ];
  const sorted = (template: any) => {
    template.spec.containers[0].env.sort((a: any, b: any) => a.name.localeCompare(b.name));
    return template;
  };

  test.each(modes.flatMap((from) => modes.map((to) => [from, to])))(
    'from %j to %j equals a new template',
    (from, to) => {
      const moved = reconnected(workerTemplate(slot, pod(), endpoint, from), elsewhere, to);
      expect(credentialUseIn(moved)).toBe(credentialUse(to));
      expect(sorted(moved)).toEqual(sorted(workerTemplate(slot, pod(), elsewhere, to)));
    },
  );

  test("an inherited template moves the address that is in effect, and keeps what was only the user's", () => {
    const env = variables(
      'TEMPORAL_ADDRESS=dormant:1',
      'TEMPORAL_TLS=true',
      'TEMPORAL_ADDRESS=temporal:7233',
      ...IDENTITY,
      'TEMPORAL_API_KEY',
    );
    const volumes = [{ name: 'temporal-tls', emptyDir: {} }];
    const moved = reconnected(pod(env, { volumes }), elsewhere);
    expect(envOf(moved)).toEqual([
      'TEMPORAL_ADDRESS=cloud:7233',
      'TEMPORAL_TLS=true',
      'TEMPORAL_ADDRESS=cloud:7233',
      ...IDENTITY,
    ]);
    expect(moved.spec?.volumes).toEqual(volumes);
  });
});
