import type { KubeObject } from '../../kube/objects.ts';
import { fieldOf, type Path } from '../../plugin/lint/finding.ts';
import { KINDS } from '../../plugin/lint/kinds.ts';
import { type Schema, schemaOfField } from '../../plugin/lint/schema.ts';
import { isMap } from '../../support/json.ts';
import { type Finding, hazard } from './finding.ts';

/** The API server prunes on every read what the CRD does not name. A status is rebuilt, so only the spec matters. */
export function checkFields(object: KubeObject & { spec?: unknown }, kind = object.kind): Finding[] {
  const schema = KINDS.find((known) => known.kind === kind)?.schema.properties?.spec;
  return unknownFields(object.spec, schema ?? {}, ['spec']).map((path) =>
    hazard(
      `${fieldOf(path)} is unknown to Shiftboss, whose CRD would drop it. Remove it first, or stay on the Go controller`,
    ),
  );
}

function unknownFields(value: unknown, schema: Schema, path: Path): Path[] {
  if (Array.isArray(value))
    return value.flatMap((item, index) => unknownFields(item, schema.items ?? {}, [...path, index]));
  if (!isMap(value) || !schema.type) return [];
  return Object.entries(value).flatMap(([key, child]) => {
    const field = schemaOfField(schema, key);
    if (field) return unknownFields(child, field, [...path, key]);
    return schema['x-kubernetes-preserve-unknown-fields'] ? [] : [[...path, key]];
  });
}
