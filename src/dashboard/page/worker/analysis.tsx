import { counted } from '../../../support/text.ts';
import type { AnalysisView } from '../../../view/analysis.ts';
import { toneOf } from '../../../view/tone.ts';
import type { WorkerView } from '../../../view/worker.ts';
import type { CulpritView } from '../../../view/workflows.ts';
import { Ago } from '../clock.tsx';
import { Badge, Card, Icon, Note, Sentence, Workflow } from '../parts.tsx';
import { Chart } from './chart.tsx';

export function Analysis({ analysis, view }: { analysis: AnalysisView; view: WorkerView }) {
  const { measurements, failures, tolerated, series, culprit, baseline = 'unversioned workers' } = analysis;
  const last = measurements.at(-1);
  if (!last)
    return (
      <Card title="Analysis">
        <p class="faint">Nothing has been measured yet.</p>
      </Card>
    );
  return (
    <Card title="Analysis" aside={<Badge word={last.result} />}>
      <p class="faint">
        Measured <Ago time={last.time} /> at {last.rampPercentage}%, with {counted(failures, 'failure')} so far
        {tolerated !== undefined && ` and ${tolerated} tolerated`}.
      </p>
      {culprit && <Culprit culprit={culprit} />}
      {series.map((one, index) => {
        const check = last.checks[index];
        return (
          <div class="check">
            <h3>
              <span class={toneOf(check?.result)}>
                <Icon shape={toneOf(check?.result)} />
                <span class="hidden">{check?.result}: </span>
              </span>
              {one.isFailureRate ? 'Workflows that failed or got stuck' : one.name}
            </h3>
            <p>{check && <Sentence text={check.message} />}</p>
            <Chart series={one} target={view.target?.buildID ?? 'the target'} baseline={baseline} />
          </div>
        );
      })}
    </Card>
  );
}

export function Culprit({ culprit: { tone, failure, workflows, command } }: { culprit: CulpritView }) {
  return (
    <Note tone={tone}>
      <strong>
        <Sentence text={`What broke: ${failure}`} />
      </strong>
      <ul class="plain">
        {workflows.map((workflow) => (
          <li>
            <Workflow workflow={workflow} />
          </li>
        ))}
      </ul>
      {command && <code class="command">{command}</code>}
    </Note>
  );
}
