import { isIPv4 } from 'node:net';
import { LOOPBACK } from '../ports.ts';

/** The literal address to dial, if the host is on loopback. Names are never looked up. */
export function loopbackHost(host: string): string | undefined {
  if (host.toLowerCase() === 'localhost') return LOOPBACK;
  return host === '::1' || (isIPv4(host) && host.startsWith('127.')) ? host : undefined;
}

/** The same for `host:port`. */
export function loopbackAddress(address: string): string | undefined {
  const [, bracketed, plain, port] = /^(?:\[(::1)\]|([^:]+)):(\d{1,5})$/.exec(address) ?? [];
  const host = loopbackHost(bracketed ?? plain ?? '');
  if (!host || Number(port) < 1 || Number(port) > 65_535) return undefined;
  return `${bracketed ? `[${host}]` : host}:${port}`;
}
