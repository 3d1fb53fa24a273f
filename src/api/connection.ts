import { z } from 'zod';
import type { KubeObject } from '../kube/objects.ts';
import { atLeast, condition, dnsLabel, exactlyOneOf, keySelector, withRules } from './fields.ts';

export const DEFAULT_MAX_VERSIONS = 100;

const HOST_PORT = '^((dns|passthrough):///)?[a-zA-Z0-9.-]+:[0-9]+$';

const secretRef = () =>
  z.object({ name: dnsLabel().describe("Name of a Secret in the WorkerDeployment's namespace.") });

const credentials = {
  mutualTLSSecretRef: secretRef()
    .optional()
    .describe('A client certificate: tls.crt and tls.key. The controller also trusts its ca.crt, if it has one.'),
  apiKeySecretRef: keySelector('Secret').optional().describe('An API key, sent over TLS as a bearer token.'),
};

const tls = z.object({
  serverName: z
    .string()
    .regex(/^[a-zA-Z0-9.-]+$/)
    .optional()
    .describe("The name that the server's certificate must have, when it is not the host in hostPort."),
  caCertSecretRef: secretRef().optional().describe('A private CA, under ca.crt, for the controller and the workers.'),
});

const fields = z.object({
  hostPort: withRules(z.string().max(512), {
    cel: `self.matches('${HOST_PORT}')`,
    holds: (text) => new RegExp(HOST_PORT).test(text),
    message: 'must be a host and port such as temporal-frontend.temporal:7233',
  }).describe("The Temporal frontend's address. The controller and the workers both use it."),
  tls: tls.optional().describe('How to verify the server. Either field turns TLS on, as credentials do.'),
  ...credentials,
  workerCredentials: withRules(
    z.object(credentials),
    exactlyOneOf(
      ['mutualTLSSecretRef', 'apiKeySecretRef'],
      'set exactly one of mutualTLSSecretRef and apiKeySecretRef',
    ),
  )
    .optional()
    .describe("Credentials for the pods, which then do not get the controller's."),
  maxVersionsPerDeployment: atLeast(1)
    .optional()
    .describe(`The server's matching.maxVersionsInDeployment, for warning in time. Default ${DEFAULT_MAX_VERSIONS}.`),
});

export const connectionSpec = withRules(fields, {
  cel: '!(has(self.mutualTLSSecretRef) && has(self.apiKeySecretRef))',
  message: 'set at most one of mutualTLSSecretRef and apiKeySecretRef',
});

export const connectionStatus = z.object({
  observedGeneration: z.int().optional().describe('The generation that this status describes.'),
  conditions: z.array(condition()).optional().describe('Ready.'),
});

export type ConnectionSpec = z.output<typeof connectionSpec>;
export type ConnectionStatus = z.output<typeof connectionStatus>;

/** How a Connection is secured. It names Secrets, and holds nothing from them. */
export type Security = Pick<ConnectionSpec, 'tls' | 'mutualTLSSecretRef' | 'apiKeySecretRef' | 'workerCredentials'>;

export function workerSecurity({ tls, mutualTLSSecretRef, apiKeySecretRef, workerCredentials }: Security): Security {
  return { tls, ...(workerCredentials ?? { mutualTLSSecretRef, apiKeySecretRef }) };
}

/** A Connection or a ClusterConnection. */
export interface Connection extends KubeObject {
  spec?: ConnectionSpec;
  status?: ConnectionStatus;
}
