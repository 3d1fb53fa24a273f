import { BlockList, isIP } from 'node:net';

// These are Go's rules, so that settings which suit kubectl and the Go controller suit us.

const SCHEMES = ['http:', 'https:', 'socks5:', 'socks5h:'];
const LOOPBACK = ['127.0.0.0/8', '::1'];

/**
 * The proxy that the environment names for a URL: `HTTPS_PROXY` or `HTTP_PROXY` by its scheme, unless it is on
 * loopback or in `NO_PROXY`. Throws when the variable that applies holds no proxy's address.
 */
export function proxyFor(url: URL, env = process.env): URL | undefined {
  const variable = nameInUse(url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY', env);
  const address = env[variable];
  if (!address) return undefined;
  const { host, port } = hostAndPort(url);
  const exceptions = (env[nameInUse('NO_PROXY', env)] ?? '').toLowerCase().split(',');
  const isExempt =
    host === 'localhost' || [...LOOPBACK, ...exceptions].some((entry) => covers(entry.trim(), host, port));
  return isExempt ? undefined : parseProxy(address, variable);
}

/** Reads a proxy's address. An error names the `source` and not the address, which may hold a password. */
export function parseProxy(address: string, source: string): URL {
  const text = address.includes('://') ? address : `http://${address}`;
  const proxy = URL.canParse(text) ? new URL(text) : undefined;
  // An unescaped `/`, `?` or `#` in a password ends the host early, and leaves the `@` behind it.
  if (
    !proxy?.hostname ||
    !SCHEMES.includes(proxy.protocol) ||
    (proxy.pathname + proxy.search + proxy.hash).includes('@')
  )
    throw new Error(
      `${source} is not a proxy's address: write http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT, and percent-encode any password`,
    );
  return proxy;
}

/** Words to append to the message of a failed call. They leave out the proxy's user and password. */
export function viaProxy(proxy: URL | undefined): string {
  return proxy ? ` (through the proxy ${proxy.protocol}//${proxy.host})` : '';
}

export function isSocks(proxy: URL): boolean {
  return proxy.protocol.startsWith('socks');
}

/** Where a URL points, as a socket wants it: with a port, and without the brackets of an IPv6 address. */
export function hostAndPort(url: URL): { host: string; port: number } {
  const usualPort = isSocks(url) ? 1080 : url.protocol === 'https:' ? 443 : 80;
  return { host: withoutBrackets(url.hostname), port: Number(url.port || usualPort) };
}

/** The upper-case variable wins, unless it is empty. */
function nameInUse(upperCase: string, env: NodeJS.ProcessEnv): string {
  return env[upperCase] ? upperCase : upperCase.toLowerCase();
}

/** Whether one entry of `NO_PROXY` covers the host. A malformed entry covers nothing. */
function covers(entry: string, host: string, port: number): boolean {
  if (entry === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isInNetwork(host, network, Number(bits));

  const [, name = entry, onlyPort] = /^(\[.+\]|[^:]+):(\d+)$/.exec(entry) ?? [];
  if (onlyPort && Number(onlyPort) !== port) return false;
  if (isIP(host)) return isInNetwork(host, withoutBrackets(name));
  // `example.com` covers that host and those below it. `.example.com` and `*.example.com` cover only those below.
  const domain = name.replace(/^\*\./, '.');
  if (domain.startsWith('.')) return host.endsWith(domain);
  return domain !== '' && `.${host}`.endsWith(`.${domain}`);
}

/** Without `bits`, the network is that one address. */
function isInNetwork(host: string, network: string, bits?: number): boolean {
  const allBits = isIP(network) === 4 ? 32 : 128;
  if (!isIP(host) || !isIP(network) || (bits ?? 0) > allBits) return false;
  const familyOf = (address: string) => (isIP(address) === 4 ? 'ipv4' : 'ipv6');
  const list = new BlockList();
  list.addSubnet(network, bits ?? allBits, familyOf(network));
  return list.check(host, familyOf(host));
}

function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}
