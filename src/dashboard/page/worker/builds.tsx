import type { ComponentChildren } from 'preact';
import type { AttachedView, BuildView, PodsView } from '../../../view/builds.ts';
import type { Next } from '../../../view/next.ts';
import type { WorkerView } from '../../../view/worker.ts';
import type { OpenWorkflows } from '../../../view/workflows.ts';
import { TimeLeft } from '../clock.tsx';
import { Badge, BuildName, Card, Note, Prose, Sentence } from '../parts.tsx';
import { Actions } from './actions.tsx';
import { Culprit } from './analysis.tsx';

const MOST_DOTS = 24;

export function Builds({ view: { builds, unversioned, hidden, analysis } }: { view: WorkerView }) {
  const counts = [...builds.map(openOn), unversioned?.workflows?.open ?? 0];
  const most = Math.max(...counts, 1);
  const told = analysis?.culprit?.failure;
  return (
    <Card title="Builds">
      {hidden.map((what) => (
        <Note tone="neutral" shape="lock">
          Hidden are {what}.
        </Note>
      ))}
      {builds.length === 0 && <p class="faint">There are none yet.</p>}
      <ul class="entries builds">
        {builds.map((build) => (
          <Build key={build.buildID} build={build} most={most} told={told} />
        ))}
        {unversioned && (
          <li>
            <div class="line">
              <h3>Unversioned workers</h3>
              {unversioned.share !== undefined && <span class="faint">{unversioned.share}% of new workflows</span>}
            </div>
            <dl>{unversioned.workflows && <Workflows workflows={unversioned.workflows} most={most} />}</dl>
          </li>
        )}
      </ul>
    </Card>
  );
}

/** The two counts are taken at different times and overlap, so the larger stands for both. */
const openOn = ({ workflows, pinnedWorkflows }: BuildView) => Math.max(workflows?.open ?? 0, pinnedWorkflows ?? 0);

function Fact({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </>
  );
}

/** `told` is a failure that the page shows already. */
function Build({ build, most, told }: { build: BuildView; most: number; told?: string }) {
  const { buildID, status, isTarget, share, pods, outage, missingConfig, workflows, pinnedWorkflows, next } = build;
  const open = openOn(build);
  return (
    <li>
      <div class="line">
        <h3>
          <BuildName build={build} />
        </h3>
        <Badge word={status} tone={outage ? 'bad' : undefined} />
        <span class="faint">
          {[isTarget && 'target', share !== undefined && `${share}% of new workflows`].filter(Boolean).join(', ')}
        </span>
        <Actions buildID={buildID} />
      </div>
      {outage && (
        <Note tone="bad">
          <Sentence text={outage} />
        </Note>
      )}
      {missingConfig && <Note tone="bad">Its pods need {missingConfig.join(', ')}, which cannot be found.</Note>}
      <dl>
        {pods && (
          <Fact label="Pods">
            {pods.length > 0 ? pods.map((group) => <Pods pods={group} />) : 'None, since it has no Deployment.'}
          </Fact>
        )}
        {open > 0 && (
          <Workflows
            workflows={{ autoUpgrade: 0, stuck: 0, ...workflows, open }}
            pinned={pinnedWorkflows}
            most={most}
            told={told}
          />
        )}
        <Surroundings build={build} />
        {next.length > 0 && (
          <Fact label="Next">
            {next.map((one) => (
              <NextStep next={one} />
            ))}
          </Fact>
        )}
      </dl>
    </li>
  );
}

function Pods({ pods: { group, ready, wanted, tone, toReplace, isDeleting, images } }: { pods: PodsView }) {
  const dots = wanted <= MOST_DOTS ? Array.from({ length: wanted }, (_, index) => index < ready) : [];
  return (
    <div class="line">
      {group && <span>{group}</span>}
      {dots.length > 0 && (
        <span class="dots" aria-hidden="true">
          {dots.map((isReady) => (
            <span class={isReady ? 'ready' : undefined} />
          ))}
        </span>
      )}
      <span class={tone === 'neutral' ? undefined : `${tone} tinted`}>
        {ready} of {wanted} ready
        {toReplace > 0 && `, ${toReplace} to be replaced`}
        {isDeleting && ', being deleted'}
      </span>
      <span class="build-id faint">{images.join(', ')}</span>
    </div>
  );
}

/** The bars of all builds share one scale, which is `most`. */
function Workflows(props: { workflows: OpenWorkflows; pinned?: number; most: number; told?: string }) {
  const { open, stuck, autoUpgrade, culprit } = props.workflows;
  const { pinned, most, told } = props;
  return (
    <Fact label="Workflows">
      <div class="line">
        <span class="tally" aria-hidden="true">
          {stuck > 0 && <span class="stuck" style={{ width: `${(100 * stuck) / most}%` }} />}
          {open > stuck && <span style={{ width: `${(100 * (open - stuck)) / most}%` }} />}
        </span>
        <span>
          {open} open
          {!!pinned && `, ${pinned === open ? 'all' : pinned} pinned`}
          {autoUpgrade > 0 && `, ${autoUpgrade} auto-upgrade`}
          {stuck > 0 && <strong class="bad tinted">, {stuck} stuck</strong>}
        </span>
      </div>
      {culprit && culprit.failure !== told && <Culprit culprit={culprit} />}
    </Fact>
  );
}

function Surroundings({ build: { scaling, override, attached } }: { build: BuildView }) {
  return (
    <>
      {scaling.length > 0 && (
        <Fact label="Scaling">
          {scaling.map(({ workerGroup, state, replicas, message }) => (
            <p>
              {workerGroup && `${workerGroup}: `}
              {state} at {replicas}.{' '}
              <span class="faint">
                <Sentence text={message} />
              </span>
            </p>
          ))}
        </Fact>
      )}
      {override && (
        <Fact label="Override">
          <Badge word={override.state} /> {override.note && <Sentence text={override.note} />}
        </Fact>
      )}
      {attached.length > 0 && (
        <Fact label="Attached">
          {attached.map((copy) => (
            <Attached copy={copy} />
          ))}
        </Fact>
      )}
    </>
  );
}

function Attached({
  copy: { title, phase, replicas, readyReplicas = 0, finalizers, applyError },
}: {
  copy: AttachedView;
}) {
  const facts = [
    phase,
    replicas !== undefined && `${readyReplicas} of ${replicas} ready`,
    finalizers?.length && `held by ${finalizers.join(', ')}`,
  ];
  return (
    <p>
      {[title, ...facts].filter(Boolean).join(', ')}
      {applyError && <span class="bad tinted"> failed: {applyError}</span>}
    </p>
  );
}

function NextStep({ next: { text, until, afterwards } }: { next: Next }) {
  return (
    <p>
      <Prose text={text.charAt(0).toUpperCase() + text.slice(1)} />
      {until && (
        <>
          {' '}
          (<TimeLeft until={until} />)
        </>
      )}
      {afterwards && `, then ${afterwards}`}.
    </p>
  );
}
