import wrapAnsi from 'wrap-ansi';
import { paint, type Span, styled } from './paint.ts';

/** A paragraph, with what stands to the left of its first line and of its other lines. */
export interface Row {
  lead: string;
  hang: string;
  spans: Span[];
}

export type Paragraph = Span[] | undefined | false;

const NARROWEST_TEXT = 10;

/** Paragraphs under one label. With none, the label is left out too. */
export function labelled(label: string, labelWidth: number, paragraphs: Paragraph[], gutter = ''): Row[] {
  const hang = gutter + ' '.repeat(labelWidth);
  return paragraphs
    .filter((spans) => Array.isArray(spans))
    .map((spans, index) => ({ lead: index === 0 ? gutter + label.padEnd(labelWidth) : hang, hang, spans }));
}

export function layOut(rows: Row[], width: number, colour: boolean): string {
  const lines = rows.flatMap(({ lead, hang, spans }) => {
    const text = spans.map((span) => paint(span, colour)).join('');
    const room = Math.max(width - lead.length, NARROWEST_TEXT);
    const wrapped = Number.isFinite(room) ? wrapAnsi(text, room, { hard: true }).split('\n') : [text];
    return wrapped.map((line, index) => (paint(styled('dim', index === 0 ? lead : hang), colour) + line).trimEnd());
  });
  return `${lines.join('\n')}\n`;
}
