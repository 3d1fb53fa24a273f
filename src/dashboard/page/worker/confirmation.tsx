import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { LONGEST_REASON } from '../../../api/names.ts';
import { messageOf } from '../../../support/errors.ts';
import { shellWord } from '../../../support/text.ts';
import type { Offer } from '../../../view/offers.ts';
import type { CommandAnswer } from '../../protocol.ts';
import { call } from '../api.ts';
import { Note, Sentence } from '../parts.tsx';
import { AboutContext } from '../shell.tsx';

/** A call that failed is no refusal, since the command may still have run. */
type Outcome = CommandAnswer & { heading: string };

export function Confirmation({ offer, path, onClose }: { offer: Offer; path: string; onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const closer = useRef<HTMLButtonElement>(null);
  const flags = useContext(AboutContext)?.flags ?? '';
  const [index, setIndex] = useState(0);
  const [typed, setTyped] = useState('');
  const [outcome, setOutcome] = useState<Outcome | 'waiting'>();
  useEffect(() => dialog.current?.showModal(), []);
  useEffect(() => {
    if (outcome) closer.current?.focus();
  }, [outcome]);
  const choice = offer.choices[index];
  if (!choice) return null;

  const reason = typed.trim() || undefined;
  const send = (event: Event) => {
    event.preventDefault();
    if (outcome) return;
    setOutcome('waiting');
    call<CommandAnswer>(`${path}/commands`, { ...choice.request, reason }).then(
      (answer) => setOutcome({ ...answer, heading: answer.accepted ? 'Accepted' : 'Refused' }),
      (error: unknown) => setOutcome({ accepted: false, message: messageOf(error), heading: 'Failed' }),
    );
  };
  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby="question" aria-describedby="effect">
      <form onSubmit={send}>
        <h2 id="question">{offer.choices.length > 1 ? offer.label : choice.title}</h2>
        <fieldset disabled={!!outcome}>
          {offer.choices.length > 1 && (
            <div class="choices" role="radiogroup" aria-labelledby="question">
              {offer.choices.map(({ title }, place) => (
                <label>
                  <input type="radio" name="choice" checked={place === index} onChange={() => setIndex(place)} />
                  {title}
                </label>
              ))}
            </div>
          )}
          <p id="effect">{choice.effect}</p>
          <label class="field">
            Reason, for the history
            <input
              type="text"
              maxLength={LONGEST_REASON}
              value={typed}
              onInput={(event) => setTyped(event.currentTarget.value)}
            />
          </label>
        </fieldset>
        <div class="field">
          The same in a terminal
          <code class="command">
            shiftboss {choice.words}
            {flags}
            {reason && ` --reason ${shellWord(reason)}`}
          </code>
        </div>
        <div role="status">
          <Result outcome={outcome} />
        </div>
        <footer>
          <button ref={closer} type="button" onClick={() => dialog.current?.close()}>
            {outcome ? 'Close' : 'Cancel'}
          </button>
          {!outcome && (
            <button type="submit" class={offer.weight === 'danger' ? 'danger solid' : 'primary'}>
              {offer.label}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

function Result({ outcome }: { outcome: Outcome | 'waiting' | undefined }) {
  if (!outcome) return null;
  if (outcome === 'waiting')
    return <Note tone="busy">Waiting for the controller. Closing this does not withdraw the command.</Note>;
  return (
    <Note tone={outcome.accepted ? 'good' : 'bad'}>
      <strong>{outcome.heading}. </strong>
      <Sentence text={outcome.message} />
    </Note>
  );
}
