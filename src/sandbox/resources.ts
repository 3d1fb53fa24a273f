import type { TokenRequest, TokenRequestSpec } from 'kubernetes-types/authentication/v1';
import type { Node } from 'kubernetes-types/core/v1';
import type { KubeClient } from '../kube/client.ts';
import type { ObjectName, Stored } from '../kube/objects.ts';
import { resource } from '../kube/resources.ts';

export const nodes = resource<Stored<Node>>('v1', 'Node', 'nodes');
export const serviceAccounts = resource('v1', 'ServiceAccount', 'serviceaccounts');

const tokenRequests = resource<Stored<TokenRequest>>('v1', 'ServiceAccount', 'serviceaccounts');

/** Nothing renews a token, so it is made to outlast the sandbox. */
const TOKEN_SECONDS = 30 * 24 * 3600;

export async function requestToken(kube: KubeClient, account: ObjectName, audience?: string): Promise<string> {
  const spec: TokenRequestSpec = { audiences: audience ? [audience] : [], expirationSeconds: TOKEN_SECONDS };
  const request = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec };
  const { status } = await kube.create(tokenRequests, { ...account, subresource: 'token' }, request);
  if (!status) throw new Error(`the API server issued no token for service account ${account.name}`);
  return status.token;
}
