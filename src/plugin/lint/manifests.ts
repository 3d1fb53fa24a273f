import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseAllDocuments,
  type Tags,
} from 'yaml';
import { messageOf } from '../../support/errors.ts';
import { isRecord, type Path, type Position } from './finding.ts';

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

/** Aliases may repeat a node this often, counting repeats within repeats. */
const MOST_ALIAS_USES = 1_000;
/** Twice what etcd stores. It bounds the work on a document that aliases have blown up. */
const LARGEST_DOCUMENT = 3 * 2 ** 20;

/** Windows PowerShell's `>` writes UTF-16. */
export function decode(bytes: Uint8Array): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[mark] ?? 'utf-8';
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes('\0')) return text;
  } catch {
    // The decoder's own message names no fix.
  }
  throw new Error('it is not UTF-8 text, nor UTF-16 with a byte-order mark; save it as UTF-8');
}

export function readManifests(text: string): Reading {
  const lineCounter = new LineCounter();
  const positionAt = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { line, column: col };
  };
  const source = text.replace(/\r\n?/g, '\n');
  // kubectl reads YAML 1.1, in which `0644` is octal and `no` is false.
  const options = {
    version: '1.1',
    customTags: asKubectlReads,
    lineCounter,
    prettyErrors: false,
    logLevel: 'error',
  } as const;
  const reading: Reading = { manifests: [], problems: [] };
  for (const document of parseAllDocuments(source, options)) {
    const locate = (path: Path) => positionAt(offsetOf(document, path));
    // Later errors mostly follow from the first.
    const [error] = document.errors;
    if (error) {
      reading.problems.push({ ...positionAt(error.pos[0]), message: error.message + hintFor(source) });
      continue;
    }
    try {
      collect(expand(document), [], locate, reading);
    } catch (failure) {
      reading.problems.push({ ...locate([]), message: messageOf(failure) });
    }
  }
  return reading;
}

function hintFor(source: string): string {
  if (/^```/m.test(source)) return '. Remove the ``` lines';
  if (/:\u00a0|^ *\u00a0/m.test(source)) return '. Replace the non-breaking spaces with plain ones';
  if (/^\s*\/\//m.test(source)) return '. Remove the // comments';
  return /^\s*\{\{/m.test(source) ? '. If this is a template, lint its output' : '';
}

/** To kubectl, dates, `12:30` and a lone `.` or `e5` are strings. */
function asKubectlReads(tags: Tags): Tags {
  return tags.flatMap((tag): Tags => {
    if (typeof tag === 'string' || tag.collection) return [tag];
    if (tag.format === 'TIME' || tag.tag.endsWith(':timestamp')) return [];
    if (!tag.tag.endsWith(':float') || !tag.test) return [tag];
    return [{ ...tag, test: new RegExp(`^(?=[-+]?[.]?[0-9]|[-+]?[.][iInN])${tag.test.source}`) }];
  });
}

function expand(document: Document): unknown {
  const value: unknown = document.toJS({ maxAliasCount: MOST_ALIAS_USES });
  let size = 0;
  const pending = [value];
  while (pending.length > 0) {
    const next = pending.pop();
    size += typeof next === 'string' ? next.length + 2 : 2;
    if (size > LARGEST_DOCUMENT)
      throw new Error('the document is over 3 MiB with its aliases expanded, or one contains itself');
    if (typeof next === 'object' && next !== null) for (const child of Object.values(next)) pending.push(child);
  }
  return value;
}

function collect(value: unknown, at: Path, locate: Manifest['locate'], reading: Reading): void {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) collect(item, [...at, index], locate, reading);
  } else if (isRecord(value) && Array.isArray(value.items)) {
    collect(value.items, [...at, 'items'], locate, reading);
  } else if (isRecord(value)) {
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
