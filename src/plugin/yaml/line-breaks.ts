import { CST, type Document, visit } from 'yaml';

// kubectl ends a line at U+0085, U+2028 and U+2029 too, and writes the last two unescaped, with indentation after them.
// The YAML library takes all three for letters. So it is given "\n" in their place, and the values are mended afterwards.

const BREAKS = /[\n\u2028\u2029]/g;
/** The library also drops an empty line that follows a backslash. */
const MISREAD = /[\u0085\u2028\u2029]|\\\n[ \t]*\n/;

/** kubectl reads such a file as JSON, in which the three are letters. */
export const isJson = (source: string) => /^[ \t\r\n]*\{/.test(source);

export const needsMending = (source: string) => !isJson(source) && MISREAD.test(source);

/** The text to parse. Every offset stays as it is. */
export function withPlainBreaks(source: string): string {
  if (isJson(source)) return source;
  // kubectl writes a closing quote right after them, where the library would miss the indentation.
  return source.replace(
    /([\u0085\u2028\u2029]+)('?)/g,
    (_, breaks: string, quote: string) => (quote ? ' ' : '\n').repeat(breaks.length) + quote,
  );
}

/** Mends a document that was parsed from `withPlainBreaks(source)`, with `keepSourceTokens` if it `needsMending`. */
export function mendLineBreaks(document: Document, source: string): void {
  if (isJson(source)) return;
  visit(document, {
    Scalar(_, node) {
      if (!CST.isScalar(node.srcToken) || !node.range) return;
      const written = source.slice(node.range[0], node.range[1]);
      if (MISREAD.test(written)) node.value = valueOf(node.srcToken, written.replaceAll('\u0085', '\n'));
    },
  });
}

function valueOf(token: CST.FlowScalar | CST.BlockScalar, written: string): string {
  switch (token.type) {
    case 'block-scalar':
      return written.startsWith('>') ? foldedBlock(literalBlock(token, written)) : literalBlock(token, written);
    case 'double-quoted-scalar':
      return CST.resolveAsScalar({ ...token, source: onOneLine(written), end: [] }).value;
    case 'single-quoted-scalar':
      return written
        .slice(1, -1)
        .replace(/[ \t\n\u2028\u2029]+/g, folded)
        .replaceAll("''", "'");
    default:
      return written.replace(/[ \t\n\u2028\u2029]+/g, folded);
  }
}

const breaksIn = (text: string) => text.match(BREAKS) ?? [];

/** A run of white space outside a block scalar. Only a first "\n" is folded away. */
function folded(space: string): string {
  const [first, ...others] = breaksIn(space);
  if (first === undefined) return space;
  return first === '\n' ? others.join('') || ' ' : first + others.join('');
}

/** A double-quoted scalar with its lines joined, and its other escapes left as they are. */
function onOneLine(written: string): string {
  return written.replace(/\\[^\n\u2028\u2029]|\\?[ \t\n\u2028\u2029]+/g, (part) => {
    if (breaksIn(part).length === 0) return part;
    const joined = part.startsWith('\\') ? breaksIn(part).slice(1).join('') : folded(part);
    return joined.replaceAll('\n', '\\n');
  });
}

/** After the header's, each line break of the source is one of the value. */
function literalBlock(token: CST.BlockScalar, written: string): string {
  const props = token.props.map((prop) =>
    prop.type === 'block-scalar-header' ? { ...prop, source: prop.source.replace('>', '|') } : prop,
  );
  const breaks = breaksIn(written);
  let index = 0;
  return CST.resolveAsScalar({ ...token, props }).value.replaceAll('\n', () => breaks[++index] ?? '\n');
}

/** A "\n" is folded between two lines that are not indented. */
function foldedBlock(literal: string): string {
  return literal.replace(
    /^([^ \t\n\u2028\u2029].*)(\n[\n\u2028\u2029]*)(?=[^ \t\n\u2028\u2029])/gm,
    (_, line: string, breaks: string) => line + folded(breaks),
  );
}
