import { paint } from './screen/paint.ts';

export function wantsColour({ NO_COLOR, FORCE_COLOR, TERM } = process.env, isTerminal = process.stdout.isTTY): boolean {
  if (NO_COLOR) return false;
  if (FORCE_COLOR) return !['0', 'false'].includes(FORCE_COLOR);
  return !!isTerminal && TERM !== 'dumb';
}

/** Piped output is not wrapped, so that `grep` finds a whole message. */
export function screenWidth(): number {
  return process.stdout.isTTY ? process.stdout.columns || 80 : Infinity;
}

/** One line of text, on standard output. */
export function say(text: string): void {
  process.stdout.write(`${paint(text, false)}\n`);
}

/** One line of text, on standard error. */
export function warn(text: string): void {
  process.stderr.write(`${paint(text, false)}\n`);
}
