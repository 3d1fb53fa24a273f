import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { connectionOptions, deploymentOptions } from '../../../examples/worker/settings.ts';
import { dynamicConfigFlags } from '../../../src/sandbox/servers/temporal.ts';

test("Temporal's dynamic config can be overridden, added to and reset", () => {
  const flags = dynamicConfigFlags({
    'matching.PollerHistoryTTL': '9s',
    'matching.maxDeployments': 300,
    'history.workflowIdReuseMinimalInterval': undefined,
  }).join(' ');
  expect(flags.match(/PollerHistoryTTL=\S+/g)).toEqual(['PollerHistoryTTL="9s"']);
  expect(flags).toContain('=matching.maxDeployments=300');
  expect(flags).not.toContain('workflowIdReuseMinimalInterval');
});

describe('the example worker', () => {
  test('uses TLS only when something asks for it', () => {
    expect(connectionOptions({}).tls).toBe(false);
    expect(connectionOptions({ TEMPORAL_API_KEY: 'key\n' })).toMatchObject({ apiKey: 'key', tls: expect.any(Object) });
    expect(connectionOptions({ TEMPORAL_API_KEY: 'key', TEMPORAL_TLS: 'false' }).tls).toBe(false);
  });

  test('reads its certificates from the injected paths', () => {
    const pathOf = (name: string) => fileURLToPath(new URL(name, import.meta.url));
    const [crt, key, ca] = [pathOf('fixtures.ts'), pathOf('volumes.test.ts'), pathOf('settings.test.ts')];
    const { tls } = connectionOptions({
      TEMPORAL_TLS: 'true',
      TEMPORAL_TLS_SERVER_NAME: 'temporal.invalid',
      TEMPORAL_TLS_CLIENT_CERT_PATH: crt,
      TEMPORAL_TLS_CLIENT_KEY_PATH: key,
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: ca,
    });
    expect(tls).toEqual({
      serverNameOverride: 'temporal.invalid',
      serverRootCACertificate: readFileSync(ca),
      clientCertPair: { crt: readFileSync(crt), key: readFileSync(key) },
    });
  });

  test('is unversioned without a build ID', () => {
    expect(deploymentOptions({ TEMPORAL_DEPLOYMENT_NAME: 'default/orders' })).toBeUndefined();
  });
});
