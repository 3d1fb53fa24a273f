import { customResourceDefinitions } from '../../api/crds.ts';
import type { Schema } from './schema.ts';

interface Definition {
  spec: { group: string; names: { kind: string }; versions: { name: string; schema: { openAPIV3Schema: Schema } }[] };
}

export interface Kind {
  apiVersion: string;
  kind: string;
  schema: Schema;
}

const text: Schema = { type: 'string' };
const textMap: Schema = { type: 'object', additionalProperties: text };
const anything: Schema = {};

/** A CRD leaves `metadata` to the API server. */
const METADATA: Schema = {
  type: 'object',
  properties: {
    name: {
      type: 'string',
      maxLength: 253,
      pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$',
    },
    generateName: text,
    namespace: { type: 'string', maxLength: 63, pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$' },
    labels: {
      type: 'object',
      additionalProperties: { type: 'string', maxLength: 63, pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$' },
    },
    annotations: textMap,
    finalizers: { type: 'array', items: text },
    ...Object.fromEntries(
      [
        'uid',
        'resourceVersion',
        'generation',
        'selfLink',
        'creationTimestamp',
        'deletionTimestamp',
        'deletionGracePeriodSeconds',
        'ownerReferences',
        'managedFields',
      ].map((key) => [key, anything]),
    ),
  },
};

/** Every kind that we have a CRD for. A saved object's status is ignored, as it is on an apply. */
export const KINDS: Kind[] = (customResourceDefinitions() as Definition[]).flatMap(({ spec }) =>
  spec.versions.map(({ name, schema: { openAPIV3Schema: schema } }) => ({
    apiVersion: `${spec.group}/${name}`,
    kind: spec.names.kind,
    schema: { ...schema, properties: { ...schema.properties, metadata: METADATA, status: anything } },
  })),
);
