import { useState } from 'preact/hooks';
import type { AllowedOffer, WorkerDetails, WorkerMessage } from '../../protocol.ts';
import { workerPath } from '../api.ts';
import { Empty, OutsideLink, Sentence } from '../parts.tsx';
import { PageLink } from '../router.tsx';
import { isLive, Loading, Shell } from '../shell.tsx';
import { Standing } from '../standing.tsx';
import { type Link, useStream } from '../stream.ts';
import { type Steering, SteeringContext } from './actions.tsx';
import { Analysis } from './analysis.tsx';
import { Builds } from './builds.tsx';
import { Changes } from './changes.tsx';
import { Checks } from './checks.tsx';
import { Confirmation } from './confirmation.tsx';
import { Headline } from './headline.tsx';
import { Events, History, Records } from './past.tsx';
import { Deletion, Rollout } from './rollout.tsx';

/** A new connection begins by loading, and what is on the page stays until that is done. */
const withMessage = (before: WorkerMessage | undefined, message: WorkerMessage) =>
  message.state === 'loading' && before ? before : message;

export function WorkerPage({ namespace, name }: { namespace: string; name: string }) {
  const path = `/api${workerPath(namespace, name)}`;
  const [message, link] = useStream(path, withMessage);
  const view = message?.state === 'ready' ? message.view : undefined;
  return (
    <Shell title={name} link={link}>
      <nav class="crumbs" aria-label="Breadcrumb">
        <PageLink to="/">Workers</PageLink> / <PageLink to={`/?namespace=${namespace}`}>{namespace}</PageLink>
      </nav>
      <div class="heading">
        <h1>{name}</h1>
        {view && <Standing row={view} />}
        {view?.temporalURL && <OutsideLink url={view.temporalURL}>Open in Temporal</OutsideLink>}
      </div>
      <Content message={message} link={link} path={path} />
    </Shell>
  );
}

function Content({ message, link, path }: { message: WorkerMessage | undefined; link: Link; path: string }) {
  switch (message?.state) {
    case 'ready':
      return <Details details={message} link={link} path={path} />;
    case 'missing':
      return (
        <Empty shape="neutral" title="This WorkerDeployment does not exist">
          <p>It may have been deleted. It shows here if it is created.</p>
        </Empty>
      );
    case 'forbidden':
      return (
        <Empty shape="lock" title="You may not read this WorkerDeployment">
          <p>
            <Sentence text={message.message} />
          </p>
        </Empty>
      );
    default:
      return <Loading link={link} />;
  }
}

function Details({ details, link, path }: { details: WorkerDetails; link: Link; path: string }) {
  const { view, offers, events, savedBuilds } = details;
  // The dialog keeps the offer as it was when it opened, so that a command is about what the user saw.
  const [chosen, choose] = useState<AllowedOffer>();
  const steering: Steering = {
    offers,
    choose,
    obstacle: isLive(link) ? undefined : 'No command can be sent while the page is not live.',
  };
  return (
    <SteeringContext.Provider value={steering}>
      <Headline view={view} />
      <div class="columns">
        <div>
          {view.deletion ? <Deletion deletion={view.deletion} /> : <Rollout view={view} />}
          {view.analysis && <Analysis analysis={view.analysis} view={view} />}
          <Checks view={view} />
          <Builds view={view} />
          <Changes view={view} builds={savedBuilds} path={path} />
        </div>
        <div>
          <History rollouts={view.rollouts} />
          {view.records && <Records records={view.records} />}
          <Events events={events} />
        </div>
      </div>
      {chosen && <Confirmation offer={chosen} path={path} onClose={() => choose(undefined)} />}
    </SteeringContext.Provider>
  );
}
