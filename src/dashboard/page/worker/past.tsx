import { useState } from 'preact/hooks';
import type { CommandRecord, PastRollout } from '../../../api/history.ts';
import { isInPlace } from '../../../model/history.ts';
import { asTyped, describeUser } from '../../../model/requesters.ts';
import { counted } from '../../../support/text.ts';
import { lasted } from '../../../view/time.ts';
import type { WorkerView } from '../../../view/worker.ts';
import type { EventView } from '../../protocol.ts';
import { Ago } from '../clock.tsx';
import { Badge, Card, Icon, inWords, Note, Sentence } from '../parts.tsx';

// The narrow column: what has happened, and what it has left in Temporal.

const NEAR_CAP = 0.8;

/** The first few of a list, and the button that shows the rest. */
function useFirstFew<T>(items: T[], few: number) {
  const [showsAll, setShowsAll] = useState(false);
  const button = items.length > few && (
    <button type="button" class="quiet more" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
      {showsAll ? 'Show fewer' : `Show all ${items.length}`}
    </button>
  );
  return [showsAll || !button ? items : items.slice(0, few), button] as const;
}

export function History({ rollouts }: { rollouts: PastRollout[] }) {
  const [shown, button] = useFirstFew(rollouts.toReversed(), 4);
  return (
    <Card title="History">
      {rollouts.length === 0 && <p class="faint">No rollout has been recorded.</p>}
      <ol class="entries">
        {shown.map((rollout) => (
          <Past rollout={rollout} />
        ))}
      </ol>
      {button}
    </Card>
  );
}

function Past({ rollout }: { rollout: PastRollout }) {
  const { buildID, outcome, startedAt, endedAt, images, evidence, commands = [], omittedCommands } = rollout;
  return (
    <li>
      <div class="line spread">
        <strong class="build-id">{buildID}</strong>
        <Badge word={outcome} />
      </div>
      <p class="faint">
        <span class="build-id">{images.join(', ')}</span>
        {isInPlace(rollout) && ', in place'}
        <br />
        Started <Ago time={startedAt} />
        {endedAt && `, ended after ${lasted(startedAt, endedAt)}`}
      </p>
      {evidence && (
        <details>
          <summary>Evidence</summary>
          <Sentence text={evidence} />
        </details>
      )}
      {commands.toReversed().map((command) => (
        <Command command={command} />
      ))}
      {!!omittedCommands && <p class="faint">{counted(omittedCommands, 'more command')} not kept</p>}
    </li>
  );
}

function Command({ command }: { command: CommandRecord }) {
  const { verb, time, reason, accepted, message } = command;
  return (
    <p class="deed">
      <code>{asTyped(verb)}</code> by <bdi>{describeUser(command)}</bdi>{' '}
      <span class="faint">
        <Ago time={time} />
      </span>
      {reason && (
        <q>
          <bdi>{reason}</bdi>
        </q>
      )}
      {!accepted && <span class="bad tinted">Refused: {message}</span>}
    </p>
  );
}

export function Records({ records: { count, limit, held } }: { records: NonNullable<WorkerView['records']> }) {
  const isNearCap = count >= limit * NEAR_CAP;
  return (
    <Card title="Versions" aside={isNearCap && <Badge word="Near the cap" tone="warning" />}>
      <div class={`meter ${isNearCap ? 'warning' : 'busy'}`} aria-hidden="true">
        <span style={{ width: `${Math.min((100 * count) / limit, 100)}%` }} />
      </div>
      <p>
        Temporal holds <strong>{count}</strong> of the {limit} version records that it allows.
      </p>
      {held.map(({ buildID, message }) => (
        <p class="faint">
          <span class="build-id">{buildID}</span> cannot go yet: {message}.
        </p>
      ))}
    </Card>
  );
}

export function Events({ events }: { events: EventView[] | undefined }) {
  const [shown, button] = useFirstFew(events ?? [], 6);
  return (
    <Card title="Events">
      {!events && (
        <Note tone="neutral" shape="lock">
          You may not list Events.
        </Note>
      )}
      {events?.length === 0 && <p class="faint">There are none. Kubernetes keeps them for about an hour.</p>}
      <ol class={`entries events ${shown === events ? '' : 'brief'}`}>
        {shown.map(({ id, time, isWarning, reason, message }) => (
          <li key={id}>
            <div class="line spread">
              <strong class={isWarning ? 'warning tinted' : undefined}>
                {isWarning && <Icon shape="warning" />}
                {isWarning && <span class="hidden">Warning: </span>}
                {inWords(reason)}
              </strong>
              <span class="faint">
                <Ago time={time} />
              </span>
            </div>
            <p class="faint">
              <Sentence text={message} />
            </p>
          </li>
        ))}
      </ol>
      {button}
    </Card>
  );
}
