import { type ComponentChildren, createContext } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { About } from '../protocol.ts';
import { call, SERVER_GONE } from './api.ts';
import { Badge, Empty, Note, Prose } from './parts.tsx';
import { PageLink } from './router.tsx';
import type { Link } from './stream.ts';
import { ThemeButton } from './theme.tsx';

export const AboutContext = createContext<About | undefined>(undefined);

/** Kept from one page to the next, so that the bar does not flicker. */
let lastAbout: About | undefined;

export const isLive = ({ state, trouble }: Link) => state === 'open' && !trouble;
const isOffline = ({ state, trouble }: Link) => state === 'lost' || !!trouble;

/** What surrounds every page: who and where the user is, and whether what they see is live. */
export function Shell({ title, link, children }: { title: string; link: Link; children: ComponentChildren }) {
  const [about, setAbout] = useState(lastAbout);
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    if (link.state === 'locked') return;
    call<About>('/api/about').then(
      (fresh) => {
        lastAbout = { ...lastAbout, ...fresh };
        setAbout(lastAbout);
      },
      () => {},
    );
  }, [link.state, isLive(link)]);
  useEffect(() => {
    document.title = `${title} · Shiftboss`;
  }, [title]);
  // After a move between pages, the keyboard starts at the new content.
  useEffect(() => {
    if (lastAbout) main.current?.focus({ preventScroll: true });
  }, []);

  return (
    <AboutContext.Provider value={about}>
      <header class="bar">
        <PageLink to="/" class="brand">
          <img src="/icon.svg" alt="" width={22} height={22} />
          Shiftboss
        </PageLink>
        <span class="identity">{about && [about.cluster, about.user].filter(Boolean).join(' · ')}</span>
        {about?.readOnly && <Badge word="Read-only" shape="lock" />}
        <span role="status">
          <Liveness link={link} />
        </span>
        <ThemeButton />
      </header>
      <main ref={main} tabIndex={-1} class={isLive(link) ? undefined : 'stale'}>
        <div role="alert">
          <OfflineNote link={link} />
        </div>
        {link.state === 'locked' ? <Locked /> : children}
      </main>
    </AboutContext.Provider>
  );
}

function Liveness({ link }: { link: Link }) {
  if (link.state === 'locked') return <Badge word="Locked" shape="lock" />;
  if (isOffline(link)) return <Badge word="Offline" tone="bad" />;
  return link.state === 'open' ? <Badge word="Live" tone="good" /> : <Badge word="Connecting" />;
}

function OfflineNote({ link }: { link: Link }) {
  if (!isOffline(link)) return null;
  return (
    <Note tone="bad">
      <strong>What you see may be out of date. </strong>
      <Prose
        text={
          link.trouble ? `The cluster cannot be read, and the dashboard keeps trying: ${link.trouble}` : SERVER_GONE
        }
      />
    </Note>
  );
}

function Locked() {
  return (
    <>
      <h1 class="hidden">Locked</h1>
      <Empty shape="lock" title="This page has no valid token">
        <p>
          Open the address that <code>shiftboss dashboard</code> printed. Each start has a new one.
        </p>
      </Empty>
    </>
  );
}

export function Loading({ link }: { link: Link }) {
  return isOffline(link) ? (
    <Empty shape="warning" title="Nothing has been read yet" />
  ) : (
    <Empty shape="busy" title="Reading the cluster…" />
  );
}
