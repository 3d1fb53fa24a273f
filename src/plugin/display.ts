import { createLogUpdate } from 'log-update';
import { toTimestamp } from '../support/time.ts';
import type { FrameSize } from './screen/frame.ts';
import { screenWidth, wantsColour } from './terminal.ts';

export interface Display {
  show(render: (screen: FrameSize) => string): void;
  close(): void;
}

/** A terminal is redrawn in place. Anything else gets the tree again when something other than the time has changed. */
export function openDisplay(): Display {
  return isLiveTerminal() ? liveDisplay() : appendingDisplay();
}

export const isLiveTerminal = () => process.stdout.isTTY && process.env.TERM !== 'dumb';

export function liveDisplay(): Display {
  const update = createLogUpdate(process.stdout);
  const colour = wantsColour();
  let last = '';
  // After a resize the terminal has wrapped the old frame anew, so its lines can no longer be counted.
  const startAfresh = () => {
    update.clear();
    last = '';
    process.stdout.cursorTo(0, 0);
    process.stdout.clearScreenDown();
  };
  process.stdout.on('resize', startAfresh);
  return {
    show(render) {
      // The cursor takes the last row.
      const height = (process.stdout.rows || 24) - 1;
      const frame = render({ now: Date.now(), width: screenWidth(), height, colour });
      // log-update leaves an unchanged end of the frame where it is, even when lines above it have come or gone.
      if (frame.split('\n').length !== last.split('\n').length) update.clear();
      if (frame !== last) update(frame);
      last = frame;
    },
    close() {
      process.stdout.off('resize', startAfresh);
      update.done();
    },
  };
}

function appendingDisplay(): Display {
  const screen = { width: screenWidth(), height: Infinity, colour: wantsColour() };
  let last = { now: 0, frame: '' };
  return {
    show(render) {
      if (render({ ...screen, now: last.now }) === last.frame) return;
      const now = Date.now();
      last = { now, frame: render({ ...screen, now }) };
      process.stdout.write(`--- ${toTimestamp(now)}\n${last.frame}`);
    },
    close() {},
  };
}
