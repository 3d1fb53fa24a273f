import * as z from 'zod';
import type { ObjectName } from '../kube/objects.ts';
import { dnsLabel, exactlyOneOf, withRules } from './fields.ts';
import { API_GROUP } from './names.ts';

const objectRef = withRules(
  z.object({
    apiGroup: z.string().max(253).optional().describe(`Must be ${API_GROUP}.`),
    kind: z.enum(['Connection', 'ClusterConnection']).describe('Connection or ClusterConnection.'),
    name: z
      .string()
      .max(253)
      .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/)
      .describe("The object's name."),
    namespace: z.string().optional().describe('Must be absent: a Connection serves only its own namespace.'),
  }),
  {
    cel: `has(self.apiGroup) && self.apiGroup == '${API_GROUP}'`,
    holds: ({ apiGroup }) => apiGroup === API_GROUP,
    message: `set apiGroup to ${API_GROUP}`,
  },
  {
    cel: '!has(self.__namespace__)',
    holds: ({ namespace }) => namespace === undefined,
    message: 'a Connection serves only its own namespace; remove namespace, or use a ClusterConnection',
  },
);

export const connectionRef = withRules(
  z.object({
    name: dnsLabel().optional().describe('Name of a Connection in this namespace.'),
    objectRef: objectRef.optional().describe('A Connection or a ClusterConnection. Use it instead of name.'),
  }),
  exactlyOneOf(['name', 'objectRef'], 'set exactly one of name and objectRef'),
);

/** A ClusterConnection has no namespace. */
export function referredConnection(ref: z.input<typeof connectionRef>, userNamespace: string | undefined): ObjectName {
  const name = ref.objectRef?.name ?? ref.name ?? '';
  return ref.objectRef?.kind === 'ClusterConnection' ? { name } : { namespace: userNamespace, name };
}
