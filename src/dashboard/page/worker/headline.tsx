import { describeDeed } from '../../../model/requesters.ts';
import type { Cause } from '../../../view/cause.ts';
import type { WorkerView } from '../../../view/worker.ts';
import { Ago } from '../clock.tsx';
import { Note, Prose, Sentence } from '../parts.tsx';
import { toneOfRow } from '../standing.tsx';
import { Actions } from './actions.tsx';

/** The cause, the next step, and the buttons for it. */
export function Headline({ view }: { view: WorkerView }) {
  const { message = '', cause, needs, advice, warnings } = view;
  const untold = needs && !message.includes(needs.message) && !warnings.includes(needs.message) ? [needs.message] : [];
  return (
    <section class={`card headline ${toneOfRow(view)}`} aria-label="What is happening">
      <p class="cause" aria-live="polite">
        <Sentence text={cause.sentence} />
      </p>
      <More cause={cause} />
      {[...untold, ...warnings].map((warning) => (
        <Note tone={warning === needs?.message ? toneOfRow(view) : 'warning'}>
          <Sentence text={warning} />
        </Note>
      ))}
      <Circumstances view={view} />
      <p class="advice">
        <strong>Next: </strong>
        <Prose text={advice} />
      </p>
      <Actions />
    </section>
  );
}

function More({ cause: { more, isRepetition } }: { cause: Cause }) {
  if (!more) return null;
  const text = (
    <p class="faint">
      <Sentence text={more} />
    </p>
  );
  return isRepetition ? (
    <details>
      <summary>The controller's whole message</summary>
      {text}
    </details>
  ) : (
    text
  );
}

function Circumstances({
  view: { phase, isObserved, aborted, freeze, managedBy, move, restart, message },
}: {
  view: WorkerView;
}) {
  return (
    <>
      {phase && !isObserved && (
        <Note tone="warning">This is out of date, because the controller has not seen the last edit yet.</Note>
      )}
      {aborted && (
        <Note tone="bad">
          Aborted <Ago time={aborted.time} />, by {aborted.by}.{' '}
          {aborted.keepsTraffic && <strong>The aborted build still gets new workflows. </strong>}
          {aborted.heldOn && `The routing ${aborted.keepsTraffic ? 'is to go to' : 'is held on'} ${aborted.heldOn}. `}
          {aborted.evidence && <Sentence text={aborted.evidence} />}
        </Note>
      )}
      {managedBy && (
        <Note tone="warning">
          The routing is managed by <strong>{managedBy}</strong> in Temporal, so the controller moves no traffic.
        </Note>
      )}
      {freeze && !message?.includes('froze the namespace') && (
        <Note tone="busy" shape="frozen">
          Frozen <Ago time={freeze.since} />: {describeDeed(freeze, 'froze the namespace')}.
        </Note>
      )}
      {restart.length > 0 && <Note tone="busy">Restart: {restart.join(', ')}.</Note>}
      {move && <Note tone={move.hasTrouble ? 'warning' : 'busy'}>Move: {move.text}.</Note>}
    </>
  );
}
