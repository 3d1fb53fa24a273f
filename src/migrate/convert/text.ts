import { isDeepStrictEqual } from 'node:util';
import { isMap, isSeq, type Node, parseAllDocuments, parseDocument } from 'yaml';
import { API_GROUP, API_VERSION } from '../../api/names.ts';
import { renderData } from '../../plugin/data.ts';
import type { Finding } from '../../plugin/lint/finding.ts';
import { readManifests } from '../../plugin/lint/manifests.ts';
import { mendLineBreaks, withPlainBreaks } from '../../plugin/yaml/line-breaks.ts';
import { yamlText } from '../../plugin/yaml/write.ts';
import { messageOf } from '../../support/errors.ts';
import { isMap as isRecord, type JsonMap, valueAt } from '../../support/json.ts';
import type { ConvertOptions } from '../options.ts';
import { down } from './down.ts';
import { AS_WRITTEN, attachCommentsToKeys, commentsIn, graft } from './graft.ts';
import { movesBetween } from './moves.ts';
import { fromDeployment, up, withNewKind } from './up.ts';
import type { Converted } from './values.ts';

export interface Conversion {
  /** Of no use when a finding is an error. */
  text: string;
  findings: Omit<Finding, 'file'>[];
  /** Warnings that matter only if something else patches the file. */
  moves: Omit<Finding, 'file'>[];
  /** The objects that conversion applies to, as `Kind/name`. */
  recognised: string[];
}

/** Converts each object of a file. A document in which nothing changes stays as it is, byte for byte. */
export function convertText(original: string, options: ConvertOptions): Conversion {
  const source = original.replace(/\r\n?/g, '\n');
  const { manifests, problems } = readManifests(source);
  const findings: Conversion['findings'] = problems.map((problem) => ({ ...problem, severity: 'error' }));
  const recognised: string[] = [];
  const moves: Conversion['moves'] = [];
  const results = manifests.map((manifest) => {
    const { value } = manifest;
    const name = valueAt(value, 'metadata', 'name');
    const about = {
      ...manifest.locate([]),
      object: `${String(value.kind)}/${typeof name === 'string' ? name : '?'}`,
    };
    try {
      const converted = convertObject(value, options);
      if (converted) recognised.push(about.object);
      for (const message of converted?.warnings ?? []) findings.push({ ...about, severity: 'warning', message });
      for (const message of movesBetween(value, converted?.object ?? value))
        moves.push({ ...about, severity: 'warning', message });
      return converted?.object ?? value;
    } catch (error) {
      findings.push({ ...about, severity: 'error', message: messageOf(error) });
      return value;
    }
  });
  if (findings.some(({ severity }) => severity === 'error')) return { text: original, findings, moves: [], recognised };

  const pieces = documentsOf(source).map((piece) => {
    const before = valuesIn(piece);
    const after = results.splice(0, before.length);
    return isDeepStrictEqual(before, after) ? piece : rewritten(piece, before, after);
  });
  const text = pieces.join('');
  const ending = original.includes('\r\n') ? '\r\n' : '\n';
  return { text: text === source ? original : text.replaceAll('\n', ending), findings, moves, recognised };
}

function convertObject(object: JsonMap, options: ConvertOptions): Converted | undefined {
  const { to, deployment = [], connection = '', temporalNamespace = '' } = options;
  const isChosen = deployment.some((name) => name === valueAt(object, 'metadata', 'name'));
  if (object.apiVersion === 'apps/v1' && object.kind === 'Deployment' && isChosen) {
    const made = fromDeployment(object, connection, temporalNamespace);
    const older = to === 'shiftboss' ? undefined : down(made.object, to);
    return older ? { object: older.object, warnings: [...made.warnings, ...older.warnings] } : made;
  }
  if (!String(object.apiVersion).startsWith(`${API_GROUP}/`)) return undefined;
  if (
    !/^((Temporal)?(WorkerDeployment|Connection)|ClusterConnection|WorkerResourceTemplate)$/.test(String(object.kind))
  )
    return undefined;
  if (object.apiVersion !== API_VERSION) throw new Error(`apiVersion: write ${API_VERSION}`);
  if (!valueAt(object, 'metadata', 'name') && !valueAt(object, 'metadata', 'generateName'))
    throw new Error('metadata.name is missing; add it');
  if (options.kindsOnly) return { object: withNewKind(object), warnings: [] };
  return to === 'shiftboss' ? up(object) : down(object, to);
}

const valuesIn = (text: string) => readManifests(text).manifests.map(({ value }) => value);

/** Joined, they are the source again. */
function documentsOf(source: string): string[] {
  const ends = parseAllDocuments(withPlainBreaks(source), AS_WRITTEN).map(({ range }) => range[2]);
  return ends.length === 0
    ? [source]
    : ends.map((end, index) => source.slice(ends[index - 1] ?? 0, index === ends.length - 1 ? undefined : end));
}

interface Style {
  keepAliases: boolean;
  /** Block scalars, and others of several lines. */
  keepBlocks: boolean;
}

/** The closest to the source comes first. */
const STYLES: Style[] = [true, false].flatMap((keepAliases) =>
  [true, false].map((keepBlocks) => ({ keepAliases, keepBlocks })),
);

function rewritten(piece: string, before: JsonMap[], after: JsonMap[]): string {
  const attempts = [() => asJson(piece, after), ...STYLES.map((style) => () => asYaml(piece, before, after, style))];
  let failure: unknown;
  for (const attempt of attempts) {
    try {
      const text = attempt();
      // Moving a field can part an alias from its anchor, or give it or a block scalar another meaning.
      if (isDeepStrictEqual(valuesIn(text), after)) return text;
    } catch (error) {
      failure = error;
    }
  }
  throw new Error('cannot rewrite a document without changing its meaning; write out its anchors and tags', {
    cause: failure,
  });
}

function asJson(piece: string, after: JsonMap[]): string {
  const queue = [...after];
  const replaced = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(replaced);
    if (!isRecord(value)) return value;
    return Array.isArray(value.items) ? { ...value, items: replaced(value.items) } : queue.shift();
  };
  return renderData(replaced(JSON.parse(piece)), 'json');
}

function asYaml(piece: string, before: JsonMap[], after: JsonMap[], { keepAliases, keepBlocks }: Style): string {
  const document = parseDocument<Node>(withPlainBreaks(piece), { ...AS_WRITTEN, keepSourceTokens: true });
  mendLineBreaks(document, piece);
  attachCommentsToKeys(document.contents);
  const comments = commentsIn(document.contents);
  let index = -1;
  const replaced = (node: Node): Node => {
    const list = isMap(node) ? node.get('items', true) : node;
    if (isSeq<Node>(list)) list.items = list.items.map(replaced);
    if (isSeq(list) || !isMap(node)) return node;
    index++;
    return graft({ value: before[index], node }, after[index], keepAliases);
  };
  document.contents = document.contents && replaced(document.contents);
  // The comments of fields that are gone move to the end.
  const kept = new Set(commentsIn(document.contents));
  const homeless = comments.filter((comment) => !kept.has(comment));
  if (homeless.length > 0) document.comment = [...homeless, document.comment ?? []].flat().join('\n');
  const indentSeq = !/^( *)[\w.-]+:\n\1- /m.test(piece);
  const wantsQuotes = (text: string) => !keepBlocks && text.includes('\n');
  return yamlText(document, wantsQuotes, { flowCollectionPadding: false, indentSeq });
}
