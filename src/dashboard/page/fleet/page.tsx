import { useEffect, useRef } from 'preact/hooks';
import { listed } from '../../../support/text.ts';
import type { Row } from '../../../view/row.ts';
import type { FleetMessage } from '../../protocol.ts';
import { Empty, Icon } from '../parts.tsx';
import { navigate, PageLink } from '../router.tsx';
import { Loading, Shell } from '../shell.tsx';
import { type Link, useStream } from '../stream.ts';
import { GROUPS, gravestFirst, groupOf, keyOfRow, matching, withFilter } from './filters.ts';
import { FleetRow } from './row.tsx';

interface Fleet extends Pick<FleetMessage, 'state' | 'namespaces'> {
  rows: Map<string, Row>;
}

function withMessage(
  before: Fleet | undefined,
  { state, namespaces, changed, gone }: FleetMessage,
  isFirst: boolean,
): Fleet {
  const rows = new Map(isFirst ? [] : before?.rows);
  for (const key of gone) rows.delete(key);
  for (const row of changed) rows.set(keyOfRow(row), row);
  return { state, namespaces, rows };
}

export function FleetPage({ query }: { query: URLSearchParams }) {
  const [fleet, link] = useStream('/api/fleet', withMessage);
  const needing = [...(fleet?.rows.values() ?? [])].filter((row) => groupOf(row) === 'attention').length;
  return (
    <Shell title={needing > 0 ? `(${needing}) Workers` : 'Workers'} link={link}>
      <div class="heading">
        <h1>Workers</h1>
        {fleet?.state === 'ready' && (
          <p class="faint">{fleet.namespaces ? `Only in ${listed(fleet.namespaces)}` : 'In every namespace'}</p>
        )}
      </div>
      <Content fleet={fleet} link={link} query={query} />
    </Shell>
  );
}

function Content({ fleet, link, query }: { fleet: Fleet | undefined; link: Link; query: URLSearchParams }) {
  if (!fleet || fleet.state === 'loading') return <Loading link={link} />;
  if (fleet.state === 'forbidden')
    return (
      <Empty shape="lock" title="You may not list WorkerDeployments">
        <p>
          Ask for the operator role or a viewer role. If you have one in some namespaces and may not list namespaces,
          name them: <code>shiftboss dashboard -n shop,billing</code>
        </p>
      </Empty>
    );
  if (fleet.state === 'notInstalled')
    return (
      <Empty shape="warning" title="This cluster has no WorkerDeployment CRD">
        <p>Install Shiftboss's chart, or check that this is the right context.</p>
      </Empty>
    );
  if (fleet.rows.size === 0)
    return (
      <Empty shape="neutral" title="There are no WorkerDeployments yet">
        <p>
          One shows here as soon as you apply it, as with <code>kubectl apply -f examples/orders.yaml</code>
        </p>
      </Empty>
    );
  const all = [...fleet.rows.values()];
  const found = matching(all, query).sort(gravestFirst);
  return (
    <>
      <Filters all={all} found={found} query={query} />
      <Groups found={found} shown={query.get('show')} />
    </>
  );
}

function Filters({ all, found, query }: { all: Row[]; found: Row[]; query: URLSearchParams }) {
  const search = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key !== '/' || event.target === search.current) return;
      event.preventDefault();
      search.current?.focus();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  const set = (name: string, value: string) => navigate(withFilter(query, name, value), { replace: true });
  const chosen = query.get('namespace') ?? '';
  const namespaces = [...new Set([...all.map(({ namespace }) => namespace), chosen])].filter(Boolean).sort();
  return (
    <div class="filters">
      <div class="tabs" role="group" aria-label="Show">
        {[{ id: '', title: 'All' }, ...GROUPS].map(({ id, title }) => (
          <button type="button" aria-pressed={(query.get('show') ?? '') === id} onClick={() => set('show', id)}>
            {title} <span class="count">{found.filter((row) => !id || groupOf(row) === id).length}</span>
          </button>
        ))}
      </div>
      <label class="search">
        <Icon shape="search" />
        <input
          ref={search}
          type="search"
          aria-label="Search by name, label, build or message"
          placeholder="Search"
          value={query.get('q') ?? ''}
          onInput={(event) => set('q', event.currentTarget.value)}
        />
      </label>
      <select aria-label="Namespace" value={chosen} onChange={(event) => set('namespace', event.currentTarget.value)}>
        <option value="">All namespaces</option>
        {namespaces.map((namespace) => (
          <option value={namespace}>{namespace}</option>
        ))}
      </select>
    </div>
  );
}

function Groups({ found, shown }: { found: Row[]; shown: string | null }) {
  const groups = GROUPS.map((group) => ({ ...group, rows: found.filter((row) => groupOf(row) === group.id) })).filter(
    ({ id, rows }) => rows.length > 0 && (!shown || shown === id),
  );
  if (groups.length === 0) {
    const isCalm = shown === 'attention' && found.length > 0;
    return (
      <Empty shape={isCalm ? 'good' : 'search'} title={isCalm ? 'Nothing here needs a person' : 'No worker matches'}>
        <PageLink to="/">Show all workers</PageLink>
      </Empty>
    );
  }
  return (
    <>
      {groups.map(({ id, title, rows }) => (
        <section key={id} class="group" aria-labelledby={id}>
          <h2 id={id}>{title}</h2>
          <ul>
            {rows.map((row) => (
              <FleetRow key={keyOfRow(row)} row={row} />
            ))}
          </ul>
        </section>
      ))}
    </>
  );
}
