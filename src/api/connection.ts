import { z } from 'zod';
import type { KubeObject } from '../kube/objects.ts';
import { atLeast, withRules } from './fields.ts';

export const DEFAULT_MAX_VERSIONS = 100;

const HOST_PORT = '^((dns|passthrough):///)?[a-zA-Z0-9.-]+:[0-9]+$';

export const connectionSpec = z.object({
  hostPort: withRules(z.string().max(512), {
    cel: `self.matches('${HOST_PORT}')`,
    holds: (text) => new RegExp(HOST_PORT).test(text),
    message: 'must be a host and port such as temporal-frontend.temporal:7233',
  }).describe("The Temporal frontend's address. The controller and the workers both use it."),
  maxVersionsPerDeployment: atLeast(1)
    .optional()
    .describe(`The server's matching.maxVersionsInDeployment, for warning in time. Default ${DEFAULT_MAX_VERSIONS}.`),
});

export type ConnectionSpec = z.output<typeof connectionSpec>;

export interface Connection extends KubeObject {
  spec?: ConnectionSpec;
}
