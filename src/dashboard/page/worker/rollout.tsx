import { fromTimestamp } from '../../../support/time.ts';
import type { DeletionView } from '../../../view/deletion.ts';
import { timeLeft } from '../../../view/time.ts';
import type { Stage } from '../../../view/timeline.ts';
import type { Tone } from '../../../view/tone.ts';
import type { WorkerView } from '../../../view/worker.ts';
import { Ago, useNow } from '../clock.tsx';
import { Card, Icon, inWords, Note, type Shape } from '../parts.tsx';
import { nameOfShare, TrafficBar } from '../traffic.tsx';

const STATES: Record<Stage['state'], [tone: Tone, shape: Shape, word: string]> = {
  done: ['good', 'good', 'done'],
  active: ['busy', 'busy', 'under way'],
  held: ['warning', 'paused', 'held'],
  failed: ['bad', 'bad', 'failed'],
  planned: ['neutral', 'neutral', 'planned'],
};

/** Every rollout has these two, so as a mere plan they say nothing. */
const PLAIN_STAGES = 2;

export function Rollout({ view: { strategy, timeline, traffic, aborted, current } }: { view: WorkerView }) {
  const isIdle = timeline.every(({ state }) => state === 'planned');
  return (
    <Card
      title="Rollout"
      aside={
        <span class="faint">
          {inWords(strategy)}
          {isIdle && (aborted ? ', aborted' : ', none under way')}
        </span>
      }
    >
      {!(isIdle && timeline.length <= PLAIN_STAGES) && <Timeline stages={timeline} />}
      <h3>New workflows</h3>
      <TrafficBar traffic={traffic} />
      <ul class="legend spread">
        {traffic.map((share) => (
          <li>
            <span class={`swatch ${share.isRamp ? 'ramp' : 'rest'}`} />
            <strong>{share.percentage}%</strong> <span class="build-id">{nameOfShare(share)}</span>
          </li>
        ))}
        {traffic.length === 0 && (
          <li class="faint">
            {current
              ? 'They are split with an older build, by a share that only Temporal knows.'
              : 'No build gets any.'}
          </li>
        )}
      </ul>
    </Card>
  );
}

export function Deletion({
  deletion: { requestedAt, policy, finalizers, stages, isBlocked },
}: {
  deletion: DeletionView;
}) {
  return (
    <Card
      title="Deletion"
      aside={
        <span class="faint">
          {policy}, requested <Ago time={requestedAt} />
        </span>
      }
    >
      {isBlocked ? (
        <Note tone="bad">It is blocked, and goes no further until the cause above is mended.</Note>
      ) : (
        <Timeline stages={stages} />
      )}
      {finalizers.length > 0 && (
        <p class="faint">
          The object is held by <span class="build-id">{finalizers.join(', ')}</span>.
        </p>
      )}
    </Card>
  );
}

type Step = Pick<Stage, 'title' | 'state'> & Partial<Stage>;

function Timeline({ stages }: { stages: Step[] }) {
  const now = useNow();
  return (
    <ol class="timeline">
      {stages.map((stage) => {
        const { title, detail, state, endsAt } = stage;
        const [tone, shape, word] = STATES[state];
        const isPresent = state !== 'done' && state !== 'planned';
        return (
          <li class={tone} aria-current={isPresent ? 'step' : undefined}>
            <span class="track">
              <span
                class={isPresent && !endsAt ? 'untimed' : undefined}
                style={{ width: `${100 * progressOf(stage, now)}%` }}
              />
            </span>
            <span class="title">
              <Icon shape={shape} />
              {title}
            </span>
            {detail && <span class="faint">{detail}</span>}
            <span class={isPresent ? 'state' : 'hidden'}>{endsAt ? timeLeft(endsAt, now) : word}</span>
          </li>
        );
      })}
    </ol>
  );
}

function progressOf({ state, endsAt, durationMs }: Step, now: number): number {
  if (state === 'planned') return 0;
  if (!endsAt || !durationMs) return 1;
  return Math.min(Math.max(1 - ((fromTimestamp(endsAt) ?? now) - now) / durationMs, 0.04), 1);
}
