import { isDeepStrictEqual } from 'node:util';
import { isMap, isNode, isScalar, isSeq, type Node, Pair, parseDocument, visit, YAMLMap, YAMLSeq } from 'yaml';
import { renderData } from '../../plugin/data.ts';
import type { Path } from '../../plugin/lint/finding.ts';
import { isMap as isRecord } from '../../support/json.ts';

/** Scalars stay text, so that `0644`, `1e3` and `no` are written as they were read. */
export const AS_WRITTEN = {
  schema: 'failsafe',
  customTags: ['null' as const],
  logLevel: 'error' as const,
  // Checked already, and faster, when the file was read.
  uniqueKeys: false,
};

/** A field of the source: its value, and its nodes unless an alias or `<<` brought it in. */
interface Origin {
  value: unknown;
  node?: Node;
  key?: Node;
}

/**
 * The YAML for `after`, built from the nodes of `before` wherever they still fit, which keeps their comments and style.
 * Without `keepAliases`, each alias is written out.
 */
export function graft(before: { value: unknown; node: Node }, after: unknown, keepAliases: boolean): Node {
  const build = (value: unknown, path: Path): Origin & { node: Node } => {
    const origin = originOf(before, path);
    const old = origin?.node;
    if (old && isDeepStrictEqual(origin.value, value) && (keepAliases || !hasAlias(old)))
      return { ...origin, node: old };

    let node: Node;
    if (isRecord(value) && Object.keys(value).length > 0) {
      const map = new YAMLMap();
      map.flow = isMap(old) && old.items.length > 0 && path.length > 0 && old.flow;
      map.items = Object.entries(value).map(([name, field]) => {
        const child = build(field, [...path, name]);
        const key = isScalar(child.key) && child.key.value === name ? child.key : withComments(fresh(name), child.key);
        return new Pair(key, child.node);
      });
      node = map;
    } else if (Array.isArray(value) && isSeq(old) && old.items.length === value.length) {
      const list = new YAMLSeq();
      list.flow = old.flow;
      list.items = value.map((item, index) => build(item, [...path, index]).node);
      node = list;
    } else node = fresh(value);
    return { value, key: origin?.key, node: withComments(node, old) };
  };
  return build(after, []).node;
}

/** Where a field was before, which is elsewhere for those that the forms name differently. */
function originOf(root: Origin, path: Path): Origin | undefined {
  const [top, field, ...rest] = path;
  const candidates = [path];
  if (top === 'spec' && field === 'deployment' && rest.length > 0) candidates.push([top, ...rest]);
  else if (top === 'spec' && field === 'workerDeploymentRef')
    candidates.push([top, 'temporalWorkerDeploymentRef', ...rest]);
  else if (top === 'spec' && field !== undefined) candidates.push([top, 'deployment', field, ...rest]);
  return candidates.map((candidate) => candidate.reduce(childOf, root)).find(Boolean);
}

function childOf(parent: Origin | undefined, key: Path[number]): Origin | undefined {
  const { value, node } = parent ?? {};
  if (Array.isArray(value) && typeof key === 'number') {
    const item = isSeq(node) ? node.items[key] : undefined;
    return { value: value[key], node: isNode(item) ? item : undefined };
  }
  if (!isRecord(value) || !Object.hasOwn(value, key)) return undefined;
  const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
  return {
    value: value[key],
    node: isNode(pair?.value) ? pair.value : undefined,
    key: isNode(pair?.key) ? pair.key : undefined,
  };
}

function fresh(value: unknown): Node {
  return parseDocument(renderData(value, 'yaml'), AS_WRITTEN).contents as Node;
}

function withComments(node: Node, from: Node | undefined): Node {
  const { comment, commentBefore, spaceBefore } = from ?? {};
  return Object.assign(node, { comment, commentBefore, spaceBefore });
}

function hasAlias(node: Node): boolean {
  let found = false;
  visit(node, {
    Alias() {
      found = true;
      return visit.BREAK;
    },
  });
  return found;
}

/** The parser gives the comment above a map's first key to the map, where it would stay behind when the key moves. */
export function attachCommentsToKeys(root: Node | null): void {
  visit(root, {
    Pair(_, { value }) {
      const first = isMap(value) && !value.flow ? value.items[0]?.key : undefined;
      if (!isMap(value) || !isScalar(first) || !value.commentBefore || first.commentBefore) return;
      first.commentBefore = value.commentBefore;
      value.commentBefore = undefined;
    },
  });
}

export function commentsIn(root: Node | null): string[] {
  const comments: string[] = [];
  visit(root, (_, node) => {
    if (isNode(node)) comments.push(...[node.commentBefore, node.comment].flatMap((text) => text ?? []));
  });
  return comments;
}
