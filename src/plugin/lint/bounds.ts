import {
  type Alias,
  type CST,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  Lexer,
  type Node,
  Parser,
  type YAMLMap,
} from 'yaml';

// Limits on YAML, checked before anything is expanded. docs/reference/limits.md lists them.

/** Several times the depth of a large CRD, and far less than the stack allows. */
const MOST_LEVELS = 200;
/** The library searches all of them for each alias. */
const MOST_ANCHORS_AND_ALIASES = 2_000;
/** What the API server takes in one request. */
const DOCUMENT_MIB = 3;
const REPEATED_MIB = 8;
/** The parser keeps an object for each, so a dense document takes hundreds of times its size in memory. */
const MOST_TOKENS = 1_000_000;
const MOST_DOCUMENTS = 10_000;

const TOO_DEEP = `it is nested more than ${MOST_LEVELS} levels deep; flatten it`;

export class Refusal extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** The parser's tokens. It is stopped at the first sign of excess, before it can use up stack or memory. */
export function* tokensOf(source: string, onNewLine: (offset: number) => void): Generator<CST.Token> {
  const parser = new Parser(onNewLine);
  onNewLine(0);
  let [documents, tokens] = [1, 0];
  for (const lexeme of new Lexer().lex(source)) {
    if (documents > MOST_DOCUMENTS)
      throw new Refusal(`the file has more than ${MOST_DOCUMENTS} documents; split it`, parser.offset);
    if (++tokens > MOST_TOKENS)
      throw new Refusal(`the document has more than ${MOST_TOKENS} YAML tokens; split it`, parser.offset);
    for (const token of parser.next(lexeme)) {
      // It yields errors and stray comments one by one too, and those go on counting.
      if (token.type === 'document') [documents, tokens] = [documents + 1, 0];
      yield token;
    }
    // Besides the collections, its stack holds the document and a scalar.
    if (parser.stack.length > MOST_LEVELS + 2) throw new Refusal(TOO_DEEP, parser.offset);
  }
  yield* parser.end();
}

/** Of a node with its aliases expanded. */
interface Extent {
  bytes: number;
  levels: number;
  references: number;
}

/** Checks the documents of one file. */
export class Bounds {
  private repeatedBytes = 0;
  /** An anchor has no extent until its node has ended. */
  private readonly anchors = new Map<string, { extent?: Extent }>();

  /** Throws a Refusal. */
  check(contents: unknown): void {
    this.anchors.clear();
    this.measure(contents);
  }

  private measure(node: unknown): Extent {
    if (!isNode(node)) return { bytes: 0, levels: 0, references: 0 };
    if (isAlias(node)) return this.repeat(node);
    const anchor: { extent?: Extent } = {};
    if (node.anchor) this.anchors.set(node.anchor, anchor);
    const text = isScalar(node) ? (node.source ?? '') : '';
    const extent = { bytes: Buffer.byteLength(text) + 2, levels: Number(isCollection(node)), references: 0 };
    if (node.anchor) extent.references++;
    for (const child of childrenOf(node)) {
      const { bytes, levels, references } = this.measure(child);
      extent.bytes += bytes;
      extent.levels = Math.max(extent.levels, levels + 1);
      extent.references += references;
      const excess = excessOf(extent);
      if (excess) throw new Refusal(excess, startOf(isNode(child) ? child : node));
    }
    anchor.extent = extent;
    return extent;
  }

  private repeat(alias: Alias): Extent {
    const refusal = (message: string) => new Refusal(message, startOf(alias));
    const anchor = this.anchors.get(alias.source);
    if (!anchor) throw refusal(`alias *${alias.source} has no anchor before it; add one, or put the value in quotes`);
    if (!anchor.extent) throw refusal(`alias *${alias.source} is inside its own anchor; write the value out`);
    this.repeatedBytes += anchor.extent.bytes;
    if (this.repeatedBytes > REPEATED_MIB * 2 ** 20)
      throw refusal(`the file's aliases repeat more than ${REPEATED_MIB} MiB; split it`);
    // The alias counts in place of the anchor.
    return anchor.extent;
  }
}

function excessOf({ bytes, levels, references }: Extent): string | undefined {
  if (levels > MOST_LEVELS) return TOO_DEEP;
  if (references > MOST_ANCHORS_AND_ALIASES)
    return `the document has more than ${MOST_ANCHORS_AND_ALIASES} anchors and aliases, counting those that aliases repeat; use fewer`;
  if (bytes > DOCUMENT_MIB * 2 ** 20)
    return `the document is over ${DOCUMENT_MIB} MiB with its aliases expanded; split it, or move large values out`;
  return undefined;
}

function childrenOf(node: Node): unknown[] {
  if (!isCollection(node)) return [];
  if (isMap(node)) refuseRepeatedKeys(node);
  return node.items.flatMap((item) => (isPair(item) ? [item.key, item.value] : [item]));
}

/** The library's own check takes time by the square of the number of keys. */
function refuseRepeatedKeys({ items }: YAMLMap): void {
  const seen = new Set<unknown>();
  for (const { key } of items) {
    if (!isScalar(key)) continue;
    if (seen.has(key.value)) throw new Refusal('Map keys must be unique; remove one of the two', startOf(key));
    seen.add(key.value);
  }
}

const startOf = (node: Node) => node.range?.[0] ?? 0;
