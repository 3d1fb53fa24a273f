import { type Document, Scalar, type ToStringOptions, visit } from 'yaml';

/** What a terminal may act on, or kubectl refuses or takes for a line break, and JSON does not escape. */
const UNSAFE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff\p{Bidi_Control}]/gu;

/** For JSON, and for YAML that has these characters only between double quotes. */
export function withEscapes(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** The document's text, with double quotes around each string that needs an escape or that `wantsQuotes` picks. */
export function yamlText(
  document: Document,
  wantsQuotes: (text: string) => boolean,
  options: ToStringOptions = {},
): string {
  visit(document, {
    Scalar(_, node) {
      const { value } = node;
      if (typeof value === 'string' && (withEscapes(value) !== value || wantsQuotes(value)))
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return withEscapes(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, ...options }));
}
