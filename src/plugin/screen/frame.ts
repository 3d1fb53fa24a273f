import type { View } from '../view.ts';
import { labelled, layOut } from './layout.ts';
import { styled } from './paint.ts';
import { SUMMARY_LABEL_WIDTH } from './summary.ts';
import { renderTree, type Screen } from './tree.ts';

/** One frame of `get -w`. One that is too tall is made brief, and then loses its end: scrolling would lose the phase instead. */
export function renderFrame(view: View, trouble: string | undefined, screen: Screen & { height: number }): string {
  const { width, height, colour } = screen;
  const notice = [styled('red', `this may be out of date; still trying: ${trouble}`)];
  const banner = trouble ? layOut(labelled('Offline', SUMMARY_LABEL_WIDTH, [notice]), width, colour) : '';
  const linesOf = (frame: string) => frame.trimEnd().split('\n');
  const whole = banner + renderTree(view, screen);
  if (linesOf(whole).length <= height) return whole;
  const kept = linesOf(banner + renderTree(view, screen, true)).slice(0, Math.max(height - 1, 0));
  const rest = `… ${linesOf(whole).length - kept.length} more lines; leave out -w to see them`;
  return `${[...kept, rest.slice(0, width)].join('\n')}\n`;
}
