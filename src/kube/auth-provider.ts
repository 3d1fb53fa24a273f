import type { RequestOptions } from 'node:https';
import type { AuthProviderEntry } from './kubeconfig.ts';

const EXPIRY_MARGIN_MS = 10_000;

/** Returns a function that gives the token of a kubeconfig's `auth-provider`. `reread` gives that entry as it is on disk now. */
export function providedTokens(
  provider: AuthProviderEntry,
  reread: () => AuthProviderEntry | undefined,
): () => Promise<string | undefined> {
  return provider.name === 'oidc' ? oidcTokens(provider, reread) : libraryTokens(provider);
}

/**
 * An OIDC token is never refreshed here. A refresh token often works only once, so using it without rewriting the
 * kubeconfig would log kubectl out.
 */
function oidcTokens(provider: AuthProviderEntry, reread: () => AuthProviderEntry | undefined): () => Promise<string> {
  let token = provider.config?.['id-token'];
  return async () => {
    // kubectl may have refreshed it while we were running.
    if (!token || hasExpired(token)) token = reread()?.config?.['id-token'];
    if (token && !hasExpired(token)) return token;
    throw new Error(
      `the kubeconfig's OIDC id-token ${token ? 'has expired' : 'is missing'}. Run any kubectl command on this context, such as \`kubectl auth whoami\`, to refresh it`,
    );
  };
}

/** A token that does not say when it expires is left for the server to judge. */
function hasExpired(token: string): boolean {
  try {
    const { exp } = JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()) as { exp?: number };
    return exp !== undefined && Date.now() >= exp * 1000 - EXPIRY_MARGIN_MS;
  } catch {
    return false;
  }
}

/** The older providers, such as `gcp`, are left to the client library, which is slow to load, and so loaded late. */
function libraryTokens(authProvider: AuthProviderEntry): () => Promise<string | undefined> {
  const load = async () => {
    // The package's index pulls in every generated API class, which nearly doubles our memory.
    const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
    const config = new KubeConfig();
    config.loadFromOptions({
      users: [{ name: 'chosen', authProvider }],
      contexts: [{ name: 'chosen', user: 'chosen' }],
      clusters: [],
      currentContext: 'chosen',
    });
    return config;
  };
  let library: ReturnType<typeof load> | undefined;
  return async () => {
    const headers: { Authorization?: string } = {};
    await (await (library ??= load())).applyToHTTPSOptions({ headers } satisfies RequestOptions);
    return headers.Authorization?.replace(/^Bearer /, '');
  };
}
