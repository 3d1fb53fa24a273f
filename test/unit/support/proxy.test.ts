import { describe, expect, test } from 'vitest';
import { proxyFor, viaProxy } from '../../../src/support/proxy.ts';

const chosen = (url: string, env: NodeJS.ProcessEnv) => proxyFor(new URL(url), env)?.host;

describe('the choice of a proxy', () => {
  test('follows the scheme, and never falls back on the other variable', () => {
    const both = { HTTPS_PROXY: 'http://secure:1', HTTP_PROXY: 'http://plain:2' };
    expect(chosen('https://a.test', both)).toBe('secure:1');
    expect(chosen('http://a.test', both)).toBe('plain:2');
    expect(chosen('https://a.test', { HTTP_PROXY: 'http://plain:2' })).toBeUndefined();
    expect(chosen('http://a.test', { HTTPS_PROXY: 'http://secure:1' })).toBeUndefined();
  });

  test('reads either case, and prefers an upper-case variable that is not empty', () => {
    expect(chosen('https://a.test', { HTTPS_PROXY: 'upper:1', https_proxy: 'lower:1' })).toBe('upper:1');
    expect(chosen('https://a.test', { HTTPS_PROXY: '', https_proxy: 'lower:1' })).toBe('lower:1');
    expect(chosen('https://a.test', { https_proxy: 'p:1', NO_PROXY: 'a.test' })).toBeUndefined();
    expect(chosen('https://a.test', { HTTPS_PROXY: 'p:1', no_proxy: 'a.test' })).toBeUndefined();
    expect(chosen('https://a.test', { HTTPS_PROXY: 'p:1', NO_PROXY: 'b.test', no_proxy: 'a.test' })).toBe('p:1');
  });

  test.each([
    ['', 'localhost:7233', 'direct'],
    ['', '127.8.0.1', 'direct'],
    ['', '[::1]:6443', 'direct'],
    ['', '[::ffff:127.0.0.1]', 'direct'],
    ['*', 'a.test', 'direct'],
    ['a.test', 'a.test', 'direct'],
    ['a.test', 'b.a.test', 'direct'],
    ['a.test', 'ba.test', 'proxy'],
    ['.a.test', 'a.test', 'proxy'],
    ['.a.test', 'b.a.test', 'direct'],
    ['*.a.test', 'a.test', 'proxy'],
    ['*.a.test', 'b.a.test', 'direct'],
    [' x.test , A.Test ', 'a.TEST', 'direct'],
    ['x.test,,', 'a.test.', 'proxy'],
    ['a.test:443', 'a.test', 'direct'],
    ['a.test:7233', 'a.test', 'proxy'],
    ['.svc:7233', 'temporal.svc:7233', 'direct'],
    ['10.96.0.0/12', '10.111.0.1', 'direct'],
    ['10.96.0.0/12', '10.112.0.1', 'proxy'],
    ['10.96.0.0/12', 'a.test', 'proxy'],
    ['10.96.0.0/33', '10.96.0.0', 'proxy'],
    ['10.96.0.1', '10.96.0.1:6443', 'direct'],
    ['10.96.0.1:443', '10.96.0.1:6443', 'proxy'],
    ['0.1', '10.96.0.1', 'proxy'],
    ['fd00::/8', '[fd12::1]', 'direct'],
    ['fd12:0::1', '[fd12::1]', 'direct'],
    ['[fd12::1]:443', '[fd12::1]', 'direct'],
    ['[fd12::1]:443', '[fd12::1]:8443', 'proxy'],
  ])('with NO_PROXY="%s", %s goes %s', (NO_PROXY, host, way) => {
    expect(chosen(`https://${host}`, { HTTPS_PROXY: 'p:1', NO_PROXY }) ? 'proxy' : 'direct').toBe(way);
  });

  test.each(['ftp://me:hunter2@p', 'http://me:hunter2#@p:1', 'http://me:12/hunter2@p:1', 'http://'])(
    'refuses %s by the name of its variable, and only where it would be used',
    (https_proxy) => {
      expect(() => chosen('https://a.test', { https_proxy })).toThrow(
        /^https_proxy is not a proxy's address(?!.*hunter2)/,
      );
      expect(chosen('https://localhost', { https_proxy })).toBeUndefined();
    },
  );

  test('is named without its password', () => {
    expect(viaProxy(new URL('http://me:hunter2@p.test:3128'))).toBe(' (through the proxy http://p.test:3128)');
  });
});
