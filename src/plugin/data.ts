import { Document, Scalar, visit } from 'yaml';
import type { KubeObject } from '../kube/objects.ts';
import type { DataFormat } from './options.ts';

/** What a terminal may act on, and JSON does not escape. */
const UNSAFE = /[\u007f-\u009f\p{Bidi_Control}]/gu;

/** For `-o json` and `-o yaml`. It parses back to the same value, yet holds no control character. */
export function renderData(value: unknown, format: DataFormat): string {
  const text = format === 'json' ? `${JSON.stringify(value, undefined, 2)}\n` : toYaml(value);
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function toYaml(value: unknown): string {
  // kubectl reads YAML 1.1, in which a bare `on` or `no` is not a string.
  const document = new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      // Escapes mean something only between double quotes.
      if (typeof node.value === 'string' && /[\p{Cc}\p{Bidi_Control}]/u.test(node.value))
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0 });
}

/** As kubectl prints objects. */
export function withoutManagedFields<T extends KubeObject>(object: T): T {
  const { managedFields: _, ...metadata } = object.metadata;
  return { ...object, metadata };
}
