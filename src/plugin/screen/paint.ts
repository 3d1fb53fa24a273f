import { styleText } from 'node:util';
import { printable } from '../../support/text.ts';
import { type Tone, toneOf } from '../../view/tone.ts';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan' | 'magenta';

/** A piece of a line. Its text may come from the cluster. */
export type Span = string | { text: string; style?: Style };

const LONGEST_SPAN = 4000;

export const styled = (style: Style | undefined, text: string): Span => ({ text, style });

/** Every screen's text passes through here, so that the only escape sequences in it are our own colours. */
export function paint(span: Span, colour: boolean): string {
  const { text, style } = typeof span === 'string' ? { text: span, style: undefined } : span;
  const plain = printable(text, LONGEST_SPAN);
  return colour && style && plain ? styleText(style, plain, { validateStream: false }) : plain;
}

const STYLES: Record<Tone, Style | undefined> = {
  good: 'green',
  busy: 'cyan',
  warning: 'yellow',
  bad: 'red',
  leaving: 'magenta',
  neutral: undefined,
};

export const toned = (tone: Tone, text: string): Span => styled(STYLES[tone], text);

/** A phase, a version's status or a result, in its colour. */
export const stateWord = (word: string, text = word): Span => toned(toneOf(word), text);
