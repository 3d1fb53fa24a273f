import type { Change } from '../view/changes.ts';
import type { Offer } from '../view/offers.ts';
import type { Row } from '../view/row.ts';
import type { WorkerView } from '../view/worker.ts';

// What the server sends to the page. A stream has one of these on each line, and an empty line now and then.

export interface About {
  /** The kubeconfig's context, or else the API server's host. */
  cluster: string;
  /** Absent while the API server cannot be asked. */
  user?: string;
  readOnly: boolean;
  /** What a command needs, beyond its own words, to reach the same cluster as the same user. */
  flags: string;
}

export interface Live {
  state: string;
  /** The cluster's time. */
  now: number;
  /** Why the rest may be out of date. */
  trouble?: string;
}

export interface FleetMessage {
  state: 'loading' | 'ready' | 'forbidden' | 'notInstalled';
  /** Those that are shown, unless all are. */
  namespaces?: string[];
  /** The first message of a stream has every row. */
  changed: Row[];
  /** Each as `namespace/name`. */
  gone: string[];
}

export type WorkerMessage =
  { state: 'loading' | 'missing' } | { state: 'forbidden'; message: string } | ({ state: 'ready' } & WorkerDetails);

export interface WorkerDetails {
  view: WorkerView;
  offers: AllowedOffer[];
  /** Newest first. Like the next, it is absent when the user may not read them. */
  events?: EventView[];
  /** The builds whose pod templates can be compared, newest first. */
  savedBuilds?: string[];
}

export interface AllowedOffer extends Offer {
  /** Why this user cannot send it. */
  denied?: string;
}

export interface EventView {
  id: string;
  time?: string;
  isWarning: boolean;
  reason: string;
  message: string;
}

export interface ChangesAnswer {
  changes: Change[];
}

export interface CommandAnswer {
  accepted: boolean;
  message: string;
}
