import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';
import type { NamedBuild } from '../../view/row.ts';
import { type Tone, toneOf } from '../../view/tone.ts';
import type { WorkflowLink } from '../../view/workflows.ts';

// The small pieces that every page is made of. Text only ever becomes text nodes, whoever wrote it.

const RING = 'M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13Z';

/** Each tone has a shape, so that colour is never the only sign. */
const SHAPES = {
  good: `${RING}M5.2 8.2l2 2 3.6-4`,
  busy: `${RING}M5 8h6M8.5 5.5 11 8l-2.5 2.5`,
  warning: 'M8 2 1.5 13.5h13ZM8 6.5v3M8 11.5v.01',
  bad: 'M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3ZM5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4',
  leaving: `${RING}M5 8h6`,
  neutral: RING,
  paused: `${RING}M6.5 5.5v5M9.5 5.5v5`,
  contrast: `${RING}M8 1.5v13M8 5h5.5M8 8h6.5M8 11h5.5`,
  lock: 'M3.5 7h9v7h-9ZM5.5 7V4.5a2.5 2.5 0 0 1 5 0V7',
  search: 'M7 2a5 5 0 1 0 0 10A5 5 0 0 0 7 2ZM10.7 10.7 14 14',
  outside: 'M9 2.5h4.5V7M13.5 2.5l-6 6M11.5 10v3.5h-9v-9H6',
  frozen: 'M8 1.5v13M2.4 4.8l11.2 6.4M2.4 11.2l11.2-6.4',
};

export type Shape = keyof typeof SHAPES;

export function Icon({ shape }: { shape: Shape }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES[shape]} />
    </svg>
  );
}

/** `RollingOut` as "Rolling out". */
export const inWords = (word: string) =>
  word.charAt(0).toUpperCase() + word.slice(1).replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);

/** These are no faults, whatever their colour. */
const SHAPE_OF_WORD = new Map<string, Shape>([
  ['Paused', 'paused'],
  ['Draining', 'leaving'],
]);

export function Badge({ word, tone = toneOf(word), shape }: { word: string; tone?: Tone; shape?: Shape }) {
  return (
    <span class={`badge ${tone}`}>
      <Icon shape={shape ?? SHAPE_OF_WORD.get(word) ?? tone} />
      {inWords(word)}
    </span>
  );
}

/** A message of the controller's, with what stands between backticks set as code. */
export function Prose({ text }: { text: string }) {
  return <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <code>{part}</code> : part))}</>;
}

/** The controller's messages begin in lower case, and have no full stop. */
export function Sentence({ text }: { text: string }) {
  // A field's path or a name keeps its spelling.
  const capitalised = text.replace(/^[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase());
  return <Prose text={/[.…?]$/.test(text) ? capitalised : `${capitalised}.`} />;
}

export function Note({ tone, shape = tone, children }: { tone: Tone; shape?: Shape; children: ComponentChildren }) {
  return (
    <div class={`note ${tone}`}>
      <Icon shape={shape} />
      <div>{children}</div>
    </div>
  );
}

export function Card({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Stands in for a page that has nothing to show, and says why. */
export function Empty({ shape, title, children }: { shape: Shape; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty" role="status">
      <Icon shape={shape} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function BuildName({ build }: { build: NamedBuild }) {
  return (
    <>
      <span class="build-id">{build.buildID}</span>
      {build.mark && <span class="mark">{build.mark}</span>}
    </>
  );
}

export function OutsideLink({ url, children }: { url: string; children: ComponentChildren }) {
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {children}
      <Icon shape="outside" />
    </a>
  );
}

export function Workflow({ workflow: { id, url } }: { workflow: WorkflowLink }) {
  return <bdi class="workflow-id">{url ? <OutsideLink url={url}>{id}</OutsideLink> : id}</bdi>;
}
