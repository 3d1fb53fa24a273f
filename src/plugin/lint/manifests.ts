import { Composer, type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, type Node } from 'yaml';
import { messageOf } from '../../support/errors.ts';
import { isMap as isJsonMap } from '../../support/json.ts';
import { mendLineBreaks, needsMending, withPlainBreaks } from '../yaml/line-breaks.ts';
import { KUBECTL_TAGS } from '../yaml/scalars.ts';
import { Bounds, Refusal, tokensOf } from './bounds.ts';
import type { Path, Position } from './finding.ts';

/** One object of a file. */
export interface Manifest {
  value: Record<string, unknown>;
  /** Where a field is written, or else the nearest field around it. */
  locate(path: Path): Position;
}

export interface Reading {
  manifests: Manifest[];
  problems: (Position & { message: string })[];
}

const AS_KUBECTL_READS = {
  version: '1.1',
  schema: 'failsafe',
  customTags: KUBECTL_TAGS,
  merge: true,
  uniqueKeys: false,
  logLevel: 'error',
} as const;

export function readManifests(text: string): Reading {
  const lineCounter = new LineCounter();
  const positionAt = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { line, column: col };
  };
  // kubectl ends every line with "\n", the last one too.
  const source = text.replace(/\r\n?/g, '\n').replace(/(?<!\n)$/, '\n');
  const keepSourceTokens = needsMending(source);
  const composer = new Composer({ ...AS_KUBECTL_READS, keepSourceTokens });
  // Editors count no other line break.
  const onNewLine = (offset: number) => (offset === 0 || source[offset - 1] === '\n') && lineCounter.addNewLine(offset);
  const reading: Reading = { manifests: [], problems: [] };
  const refuse = (failure: unknown, offset: number) =>
    reading.problems.push({
      ...positionAt(failure instanceof Refusal ? failure.offset : offset),
      message: messageOf(failure),
    });
  const bounds = new Bounds();
  let hint: string | undefined;
  const read = (document: Document) => {
    // Later errors mostly follow from the first.
    const [error] = document.errors;
    if (error) throw new Refusal(error.message + (hint ??= hintFor(source)), error.pos[0]);
    if (keepSourceTokens) mendLineBreaks(document, source);
    bounds.check(document.contents);
    collect(document.toJS({ maxAliasCount: -1 }), [], (path) => positionAt(offsetOf(document, path)), reading);
  };
  try {
    for (const document of composer.compose(tokensOf(withPlainBreaks(source), onNewLine))) {
      try {
        read(document);
      } catch (failure) {
        refuse(failure, offsetOf(document, []));
      }
    }
  } catch (failure) {
    refuse(failure, 0);
  }
  return reading;
}

function hintFor(source: string): string {
  if (/^```/m.test(source)) return '. Remove the ``` lines';
  if (/:\u00a0|^ *\u00a0/m.test(source)) return '. Replace the non-breaking spaces with plain ones';
  if (/^[ \t]*\/\//m.test(source)) return '. Remove the // comments';
  return /^[ \t]*\{\{/m.test(source) ? '. If this is a template, lint its output' : '';
}

function collect(value: unknown, at: Path, locate: Manifest['locate'], reading: Reading): void {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) collect(item, [...at, index], locate, reading);
  } else if (isJsonMap(value) && Array.isArray(value.items)) {
    collect(value.items, [...at, 'items'], locate, reading);
  } else if (isJsonMap(value)) {
    reading.manifests.push({ value, locate: (path) => locate([...at, ...path]) });
  } else if (value !== null && at.length === 0) {
    reading.problems.push({ ...locate(at), message: 'this is not a Kubernetes object' });
  }
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    const child = childOf(document, node, key);
    if (!child) break;
    offset = child.start.range?.[0] ?? offset;
    node = child.value;
  }
  return offset;
}

/** Follows aliases and `<<` to where the field is really written. */
function childOf(document: Document, parent: unknown, key: Path[number]): { start: Node; value: unknown } | undefined {
  const node = isAlias(parent) ? parent.resolve(document) : parent;
  if (isSeq(node)) {
    const item = node.items[Number(key)];
    return isNode(item) ? { start: item, value: item } : undefined;
  }
  if (!isMap(node)) return undefined;
  const pairNamed = (name: string) =>
    node.items.find((pair) => isScalar(pair.key) && (pair.key.source === name || String(pair.key.value) === name));
  const own = pairNamed(String(key));
  if (own && isNode(own.key)) return { start: own.key, value: own.value };
  const merged = pairNamed('<<')?.value;
  return (isSeq(merged) ? merged.items : [merged]).map((source) => childOf(document, source, key)).find(Boolean);
}
