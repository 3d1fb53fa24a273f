import * as z from 'zod';
import type { KubeObject } from '../kube/objects.ts';
import { atLeast, condition, dnsLabel, exactlyOneOf, keySelector, withRules } from './fields.ts';
import { labelSelector } from './label-selector.ts';

export const DEFAULT_MAX_VERSIONS = 100;
export const DEFAULT_TOKEN_SECONDS = 3600;

const HOST_PORT = '^((dns|passthrough):///)?[a-zA-Z0-9.-]+:[0-9]+$';

const UI_URL = '^https?://[a-zA-Z0-9.:-]+(/[a-zA-Z0-9._~%/-]*)?$';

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
  uiURL: withRules(z.string().max(512), {
    cel: `self.matches('${UI_URL}')`,
    holds: (text) => new RegExp(UI_URL).test(text),
    message: 'must be an address such as https://temporal.example.com, with no user, query or fragment',
  })
    .optional()
    .describe("The address of Temporal's UI, for links in the status. Nothing connects to it."),
  maxVersionsPerDeployment: atLeast(1)
    .optional()
    .describe(`The server's matching.maxVersionsInDeployment, for warning in time. Default ${DEFAULT_MAX_VERSIONS}.`),
});

const filePath = () =>
  withRules(z.string().max(4096), { cel: "self.startsWith('/')", message: 'must be an absolute path' });

/** A tenant who chose both a path and an address could have the controller send its own files away. */
const clusterFields = {
  apiKeyFile: filePath().optional().describe("A file in the controller's pod with an API key. Workers do not get it."),
  mutualTLSFilePaths: z
    .object({
      certPath: filePath().describe('The certificate and any intermediates, as PEM.'),
      keyPath: filePath().describe('Its private key, as PEM. It may be the same file.'),
      caPath: filePath().optional().describe('A private CA that the controller trusts.'),
    })
    .optional()
    .describe("A client certificate in files of the controller's pod. Workers do not get it."),
  serviceAccountToken: z
    .object({
      audience: z.string().min(1).max(1024).describe('The audience that Temporal expects.'),
      expirationSeconds: z
        .int()
        .min(600)
        .max(31_536_000)
        .optional()
        .describe(`How long a worker's token lasts. Default ${DEFAULT_TOKEN_SECONDS}.`),
    })
    .optional()
    .describe('The controller and each pod send a projected token of their own ServiceAccount, over TLS.'),
  namespaceSelector: labelSelector().optional().describe('The namespaces that may use it. All when absent.'),
};

export const CLUSTER_ONLY_FIELDS = Object.keys(clusterFields) as (keyof typeof clusterFields)[];

/** A field that the schema merely lacked would be dropped without a word by a client that does not validate. */
const refused = (schema: z.ZodType) =>
  withRules(schema, {
    cel: 'false',
    holds: () => false,
    message: 'only a ClusterConnection may set this; remove it, or use a ClusterConnection',
  })
    .optional()
    .describe('Must be absent.');

const refusedFields = {
  apiKeyFile: refused(z.string()),
  mutualTLSFilePaths: refused(z.looseObject({})),
  serviceAccountToken: refused(z.looseObject({})),
  namespaceSelector: refused(z.looseObject({})),
} satisfies Record<keyof typeof clusterFields, z.ZodType>;

export const connectionSpec = withRules(fields.extend(refusedFields), {
  cel: '!(has(self.mutualTLSSecretRef) && has(self.apiKeySecretRef))',
  message: 'set at most one of mutualTLSSecretRef and apiKeySecretRef',
});

const CREDENTIALS = [...Object.keys(credentials), 'apiKeyFile', 'mutualTLSFilePaths', 'serviceAccountToken'];

export const clusterConnectionSpec = withRules(fields.extend(clusterFields), {
  cel: `${CREDENTIALS.map((field) => `(has(self.${field}) ? 1 : 0)`).join(' + ')} <= 1`,
  message: `set at most one of ${CREDENTIALS.join(', ')}`,
});

export const connectionStatus = z.object({
  observedGeneration: z.int().optional().describe('The generation that this status describes.'),
  conditions: z.array(condition()).optional().describe('Ready.'),
});

export type ConnectionSpec = z.output<typeof clusterConnectionSpec>;
export type ConnectionStatus = z.output<typeof connectionStatus>;

/** How a Connection is secured. It names Secrets and files, and holds nothing from them. */
export interface Security extends Omit<ConnectionSpec, 'hostPort' | 'maxVersionsPerDeployment' | 'uiURL'> {
  /** The fields that a namespaced Connection sets although it may not. They have been left out. */
  misplaced?: string[];
}

/** The security of a stored Connection, which another CRD may have let name what only a ClusterConnection may. */
export function securityOf({ metadata, spec }: Connection): Security {
  const security: Security = { ...spec };
  const misplaced = metadata.namespace ? CLUSTER_ONLY_FIELDS.filter((field) => security[field] !== undefined) : [];
  for (const field of misplaced) delete security[field];
  return { ...security, misplaced: misplaced.length > 0 ? misplaced : undefined };
}

export function workerSecurity(security: Security): Security {
  const { tls, workerCredentials } = security;
  return workerCredentials ? { tls, ...workerCredentials } : security;
}

/** Whether the credentials are files in the controller's pod, which no worker gets. */
export function namesFiles({ apiKeyFile, mutualTLSFilePaths }: Security): boolean {
  return apiKeyFile !== undefined || mutualTLSFilePaths !== undefined;
}

/** A Connection or a ClusterConnection. */
export interface Connection extends KubeObject {
  spec?: ConnectionSpec;
  status?: ConnectionStatus;
}
