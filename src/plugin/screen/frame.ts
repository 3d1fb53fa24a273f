import wrapAnsi from 'wrap-ansi';
import type { Sources } from '../../view/sources.ts';
import { labelled, layOut } from './layout.ts';
import { styled } from './paint.ts';
import { SUMMARY_LABEL_WIDTH } from './summary.ts';
import { renderTree, type Screen } from './tree.ts';

// The frames of `-w`. One that is too tall loses its end, since scrolling would lose its top. `trouble` says why a frame
// may be out of date.

export interface FrameSize extends Screen {
  height: number;
}

const linesOf = (frame: string) => frame.trimEnd().split('\n');

/** A tree that is too tall is made brief first. */
export function renderFrame(sources: Sources, trouble: string | undefined, screen: FrameSize): string {
  const banner = bannerOf(trouble, screen);
  const whole = banner + renderTree(sources, screen);
  const lineCount = linesOf(whole).length;
  return lineCount <= screen.height
    ? whole
    : cutShort(linesOf(banner + renderTree(sources, screen, true)), lineCount, screen);
}

/** A row that is too wide is cut, since wrapped rows cannot be read as a table. */
export function renderListFrame(table: string, trouble: string | undefined, screen: FrameSize): string {
  const fitted = (row: string) =>
    wrapAnsi(row, screen.width, { hard: true, wordWrap: false, trim: false }).split('\n')[0];
  const lines = linesOf(bannerOf(trouble, screen) + linesOf(table).map(fitted).join('\n'));
  return lines.length <= screen.height ? `${lines.join('\n')}\n` : cutShort(lines, lines.length, screen);
}

function bannerOf(trouble: string | undefined, { width, colour }: Screen): string {
  const notice = [styled('red', `this may be out of date; still trying: ${trouble}`)];
  return trouble ? layOut(labelled('Offline', SUMMARY_LABEL_WIDTH, [notice]), width, colour) : '';
}

function cutShort(lines: string[], lineCount: number, { width, height }: FrameSize): string {
  const kept = lines.slice(0, Math.max(height - 1, 0));
  const rest = `… ${lineCount - kept.length} more lines; leave out -w to see them`;
  return `${[...kept, rest.slice(0, width)].join('\n')}\n`;
}
