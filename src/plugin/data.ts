import { Document } from 'yaml';
import type { KubeObject } from '../kube/objects.ts';
import type { DataFormat } from './options.ts';
import { plainValue } from './yaml/scalars.ts';
import { withEscapes, yamlText } from './yaml/write.ts';

/** For `-o json` and `-o yaml`. kubectl reads it back as the same value, yet it holds no control character. */
export function renderData(value: unknown, format: DataFormat): string {
  if (format === 'json') return withEscapes(`${JSON.stringify(value, undefined, 2)}\n`);
  return yamlText(new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false }), needsQuotes);
}

/** Bare, `<<` is a merge, some readers refuse `=`, and between brackets kubectl stops at `?` or a leading `:`. */
function needsQuotes(text: string): boolean {
  return plainValue(text) !== text || /^(<<|=)$|^:|[?\p{Cc}]/u.test(text);
}

/** As kubectl prints objects. */
export function withoutManagedFields<T extends KubeObject>(object: T): T {
  const { managedFields: _, ...metadata } = object.metadata;
  return { ...object, metadata };
}

/** One object in a stream of them. */
export function renderDocument(object: KubeObject, format: DataFormat): string {
  return `${format === 'yaml' ? '---\n' : ''}${renderData(withoutManagedFields(object), format)}`;
}
