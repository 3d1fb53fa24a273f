import { toneOfRun } from '../../../view/tone.ts';
import type { WorkerView } from '../../../view/worker.ts';
import { Badge, Card, Sentence, Workflow } from '../parts.tsx';

export function Checks({ view: { gates, replays } }: { view: WorkerView }) {
  if (gates.length + replays.length === 0) return null;
  return (
    <Card title="Gates and replay">
      <ul class="entries">
        {replays.map(({ state, purpose, buildID, message, failures }) => (
          <li>
            <div class="line">
              <Badge word={state} tone={toneOfRun(state)} />
              <span>
                Replay for the {purpose}, on <span class="build-id">{buildID}</span>
              </span>
            </div>
            <p>
              <Sentence text={message} />
            </p>
            {failures.map(({ cause, workflow }) => (
              <p>
                <Workflow workflow={workflow} /> <span class="faint">{cause}</span>
              </p>
            ))}
          </li>
        ))}
        {gates.map(({ status, taskQueue, workflow }) => (
          <li>
            <div class="line">
              <Badge word={status} tone={toneOfRun(status)} />
              <span>
                Gate on queue <span class="build-id">{taskQueue}</span>
              </span>
            </div>
            <Workflow workflow={workflow} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
