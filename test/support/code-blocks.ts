import { readFileSync } from 'node:fs';

export interface CodeBlock {
  language: string;
  code: string;
  /** The text between the previous block and this one. */
  lead: string;
}

/** The fenced blocks of a page, in order. */
export function codeBlocks(path: string): CodeBlock[] {
  const blocks = readFileSync(path, 'utf8').matchAll(/([\s\S]*?)^```(\w*)\n([\s\S]*?)^```$/gm);
  return [...blocks].map(([, lead = '', language = '', code = '']) => ({ language, code, lead }));
}
