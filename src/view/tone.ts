/** How something stands. A terminal gives it a colour, and the page a colour and a shape. */
export type Tone = 'good' | 'busy' | 'warning' | 'bad' | 'leaving' | 'neutral';

const WORDS: [Tone, string[]][] = [
  ['good', ['Running', 'Current', 'Passed', 'Promoted', 'Completed']],
  ['busy', ['RollingOut', 'Ramping', 'ScalingUp', 'ScalingDown', 'InProgress']],
  ['warning', ['Paused', 'Unknown', 'Draining', 'Inconclusive', 'Holding', 'AtMaximum']],
  ['leaving', ['Deleting']],
  ['bad', ['Degraded', 'Failed', 'Refused', 'Stalled', 'Canceled', 'Terminated', 'TimedOut']],
  ['bad', ['Aborted', 'Undone', 'Reverted']],
];

/** Of a phase, a build's status, a result or an outcome. */
export function toneOf(word: string | undefined): Tone {
  return WORDS.find(([, words]) => words.includes(word ?? ''))?.[0] ?? 'neutral';
}

/** A check that is Running has not passed yet, unlike a worker that is. */
export const toneOfRun = (state: string): Tone => (state === 'Running' ? 'busy' : toneOf(state));
