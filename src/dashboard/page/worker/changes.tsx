import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../support/errors.ts';
import type { Change } from '../../../view/changes.ts';
import type { WorkerView } from '../../../view/worker.ts';
import type { ChangesAnswer } from '../../protocol.ts';
import { call } from '../api.ts';
import { Card, Note, Sentence } from '../parts.tsx';

/** `builds` are those whose templates are kept, newest first. By default the target is compared with the one that it replaces. */
export function Changes({ view, builds, path }: { view: WorkerView; builds: string[] | undefined; path: string }) {
  const [chosen, setChosen] = useState<{ from?: string; to?: string }>({});
  if (!builds)
    return (
      <Card title="What changed">
        <Note tone="neutral" shape="lock">
          You may not list ControllerRevisions, which hold the builds' pod templates.
        </Note>
      </Card>
    );
  const kept = (...wanted: (string | undefined)[]) => wanted.find((buildID) => buildID && builds.includes(buildID));
  const to = kept(chosen.to, view.target?.buildID, ...builds);
  const others = [view.rollouts.at(-1)?.previousBuildID, ...builds].filter((buildID) => buildID !== to);
  const from = kept(chosen.from, ...others);
  if (!from || !to) return null;

  const picker = (side: 'from' | 'to', label: string, value: string) => (
    <label>
      {label}{' '}
      <select value={value} onChange={(event) => setChosen({ from, to, [side]: event.currentTarget.value })}>
        {builds.map((buildID) => {
          const mark = view.marks[buildID];
          return <option value={buildID}>{mark ? `${buildID} (${mark})` : buildID}</option>;
        })}
      </select>
    </label>
  );
  return (
    <Card
      title="What changed"
      aside={
        <div class="line">
          {picker('from', 'From', from)}
          {picker('to', 'to', to)}
        </div>
      }
    >
      <Comparison key={`${from} ${to}`} url={`${path}/changes?${new URLSearchParams({ from, to }).toString()}`} />
    </Card>
  );
}

function Comparison({ url }: { url: string }) {
  const [showsValues, setShowsValues] = useState(false);
  const [result, setResult] = useState<Change[] | string>();
  useEffect(() => {
    let isWanted = true;
    const show = (fresh: Change[] | string) => isWanted && setResult(fresh);
    call<ChangesAnswer>(showsValues ? `${url}&values=shown` : url).then(
      ({ changes }) => show(changes),
      (error: unknown) => show(messageOf(error)),
    );
    return () => {
      isWanted = false;
    };
  }, [showsValues]);
  if (!result) return <p class="faint">Comparing…</p>;
  if (typeof result === 'string')
    return (
      <Note tone="warning">
        <Sentence text={result} />
      </Note>
    );
  if (result.length === 0) return <p class="faint">Their pod templates are the same.</p>;
  return (
    <>
      <ul class="diff">
        {result.map(({ path, before, after }) => (
          <li>
            <div class="faint">{path}</div>
            {before !== undefined && (
              <del>
                <span class="hidden">was </span>
                {before}
              </del>
            )}
            {after !== undefined && (
              <ins>
                <span class="hidden">is </span>
                {after}
              </ins>
            )}
          </li>
        ))}
      </ul>
      {(showsValues || result.some(({ isHidden }) => isHidden)) && (
        <button type="button" onClick={() => setShowsValues(!showsValues)}>
          {showsValues ? 'Hide' : 'Show'} the values of variables
        </button>
      )}
    </>
  );
}
