import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { Keyring } from '../../../src/controller/connection/keyring.ts';
import { parseCredentials } from '../../../src/controller/connection/parse-credentials.ts';
import { KubeError } from '../../../src/kube/errors.ts';
import { systemClock } from '../../../src/support/clock.ts';
import { authority, issue, tlsSecretData } from '../../support/certificates.ts';

const ca = authority('ca');
const pair = tlsSecretData(issue(ca, 'client'));
const apiKey = { apiKeySecretRef: { name: 'auth', key: 'key' } };
const mutual = { mutualTLSSecretRef: { name: 'auth' } };

const encoded = (data: Record<string, string>) =>
  Object.fromEntries(Object.entries(data).map(([key, text]) => [key, btoa(text)]));
const parse = (security: object, data: Record<string, string>, now = Date.now()) =>
  parseCredentials(security, new Map([['auth', encoded(data)]]), now);

describe('credentials', () => {
  test.each([
    [apiKey, { key: ' \n' }, 'key key of Secret auth is empty'],
    [apiKey, { key: 'two\nlines' }, 'holds a line break'],
    [{ apiKeySecretRef: { name: '', key: 'key' } }, {}, 'names no Secret'],
    [{ apiKeySecretRef: { name: 'auth', key: 'constructor' } }, {}, 'has no key constructor'],
    [mutual, { 'tls.crt': pair['tls.crt'] }, 'Secret auth has no key tls.key'],
    [mutual, { ...pair, 'tls.crt': 'junk' }, 'tls.crt of Secret auth is not a PEM certificate'],
    [mutual, { ...pair, 'tls.key': 'junk' }, 'not an unencrypted PEM private key'],
    [mutual, { ...pair, 'tls.key': ca.key }, 'does not belong to its tls.crt'],
    [mutual, { ...pair, 'ca.crt': 'junk' }, 'ca.crt of Secret auth is not a PEM certificate'],
  ])('are refused with what to mend (%#)', (security, data, message) => {
    expect(() => parse(security, data)).toThrow(message);
  });

  test('expire with their certificate', () => {
    expect(() => parse(mutual, pair, Date.now() + 2 * 86_400_000)).toThrow('in Secret auth expired at');
  });

  test('are told apart by content, which neither JSON nor a log shows', () => {
    const credentials = parse(apiKey, { key: 'hunter2\n' });
    expect(credentials.id).toBe(parse(apiKey, { key: 'hunter2', unrelated: 'x' }).id);
    expect(credentials.id).not.toBe(parse(apiKey, { key: 'hunter3' }).id);
    expect(JSON.stringify(credentials) + inspect(credentials, { showHidden: true })).not.toContain('hunter2');
  });

  test('go without an optional key that is missing, still over TLS', () => {
    const optional = { apiKeySecretRef: { ...apiKey.apiKeySecretRef, optional: true } };
    expect(parse(optional, {}).reveal()).toEqual({ authorities: [] });
  });
});

test('the keyring keeps its keys while the API server is away, and drops them when it refuses', async () => {
  let failure: Error | undefined;
  const kube: any = { get: async () => (failure ? Promise.reject(failure) : { data: encoded({ key: 'hunter2' }) }) };
  const keyring = new Keyring({ kube, clock: systemClock, files: { read: async () => undefined } });
  const read = async () => (await keyring.keysFor('shop', apiKey, 0)).controller;
  const first = await read();
  failure = new KubeError(0, 'no answer');
  expect((await read()).credentials?.reveal()?.apiKey).toBe('hunter2');
  failure = new KubeError(403, 'forbidden');
  expect(await read()).toEqual({ fault: { kind: 'secretInvalid', message: 'Secret auth cannot be read: forbidden' } });
  failure = undefined;
  expect(await read()).toEqual(first);
});
