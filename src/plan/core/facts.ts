import type { Deployment } from 'kubernetes-types/apps/v1';
import type { Security } from '../../api/connection.ts';
import type { ConfigRef } from '../../api/old-build-status.ts';
import type { ReplayResult } from '../../model/replay-job.ts';
import type { BuildTemplates } from '../../render/revision.ts';
import type {
  Fault,
  Heartbeat,
  Poller,
  QueueLoad,
  QueueUse,
  Routing,
  TaskQueue,
  VersionDetail,
} from '../../temporal/model.ts';
import type {
  BuildCensus,
  CensusRequest,
  Execution,
  Holders,
  Inspection,
  Survey,
  SurveyRequest,
  WorkflowCounts,
  WorkflowSelection,
} from '../../temporal/workflows/model.ts';

export interface PodFacts {
  name: string;
  buildID: string;
  group: string;
  unschedulable: boolean;
  /** Why the pod cannot run, in words that do not change while the cause stays. */
  trouble?: string;
}

export interface ReplayPodFacts {
  name: string;
  result?: ReplayResult;
  trouble?: string;
  /** It has ended with no result, as when it is evicted. */
  isDead: boolean;
  isLeaving: boolean;
}

/** A pod or ReplicaSet that has been deleted, but is held by finalizers. */
export interface HeldObject {
  kind: string;
  name: string;
  finalizers: string[];
}

export interface ConfigFacts {
  finalizers: string[];
  deleting: boolean;
}

/** The facts that cost a call: what is asked, and what comes back. */
export interface FactTypes {
  pinned: { about: { buildID: string }; value: number };
  version: { about: { buildID: string }; value: VersionDetail | undefined };
  pollers: { about: TaskQueue; value: Poller[] };
  load: { about: { buildID: string }; value: QueueLoad[] | undefined };
  /** The names of those queues that workflows use. */
  queuesInUse: { about: { buildID: string; use: QueueUse }; value: string[] };
  /** The routing of another Worker Deployment. */
  routing: { about: { deploymentName: string }; value: Routing };
  heartbeats: { about: { buildID: string }; value: Heartbeat[] };
  /** A workflow with a task running on the build, if any. Undefined when its workflows are too many to ask. */
  atWork: { about: { buildID: string }; value: { workflowID?: string } | undefined };
  run: { about: { workflowID: string }; value: Inspection | undefined };
  count: { about: WorkflowSelection; value: WorkflowCounts };
  /** The open runs of our gates that are pinned to a build. `pinned` makes the answer run out when that count changes. */
  gateRuns: { about: { buildID: string; pinned: number }; value: Execution[] };
  survey: { about: SurveyRequest; value: Survey };
  census: { about: CensusRequest; value: BuildCensus[] };
  metric: { about: { query: string }; value: number[] };
  /** Known when Temporal lets in the credentials that only the pods use. */
  workerAccess: { about: Security; value: void };
  /** The nonce keeps one command's answer from serving the next. */
  holders: { about: { selection: WorkflowSelection; stuck?: boolean; most: number; nonce: string }; value: Holders };
  /** Why the API server would refuse this Deployment, or with `uid` this change to a live one. */
  refusal: { about: { deployment: Deployment; uid?: string }; value: string | undefined };
  /** Undefined when it does not exist. */
  config: { about: ConfigRef; value: ConfigFacts | undefined };
  /** What a ControllerRevision holds. */
  saved: { about: { name: string; uid: string }; value: BuildTemplates };
  /** Who last set a field of a Deployment, if that was not us. */
  fieldManager: { about: { name: string; path: string[] }; value: string | undefined };
  /** `availableDeployments` makes the answer run out when that count changes. */
  pods: { about: { availableDeployments: number }; value: PodFacts[] };
  replayPods: { about: null; value: ReplayPodFacts[] };
  heldObjects: { about: null; value: HeldObject[] };
  namespaceTerminating: { about: null; value: boolean };
}

export type FactKind = keyof FactTypes;

export interface AskOptions {
  /** An answer from the same period will do. Without this it must be no older than the snapshot's view of Temporal. */
  everyMs?: number;
  /** The rollout cannot be judged without it, so a failure counts as Temporal being unreadable. */
  essential?: boolean;
  /** Lets several counts be made with one call. */
  likelyZero?: boolean;
}

export type Question<K extends FactKind = FactKind> = {
  [Kind in K]: { key: string; kind: Kind; about: FactTypes[Kind]['about'] } & AskOptions;
}[K];

/** With neither field set, the fact has not been fetched yet. */
export type Fact<T> = { known: true; value: T; fault?: undefined } | { known: false; value?: undefined; fault?: Fault };

export interface Answer {
  fact: Fact<unknown>;
  at: number;
  serial: number | undefined;
  /** Since when every attempt has failed. */
  failingSince?: number;
  /** For a version: how many task queues it last had, and when that number was last seen to rise. */
  queues?: { count: number; grewAt?: number };
}

export type Answers = ReadonlyMap<string, Answer>;

const BUSY_TOO_LONG_MS = 2 * 60_000;

/** Being turned away by a budget is no news, until it goes on. */
export function answerFrom(
  fact: Fact<unknown>,
  earlier: Answer | undefined,
  at: number,
  serial: number | undefined,
): Answer {
  const queues = queuesAfter(fact, earlier, at);
  if (!fact.fault) return { fact, at, serial, queues };
  const failingSince = earlier?.failingSince ?? at;
  const starved = fact.fault.kind === 'busy' && at - failingSince > BUSY_TOO_LONG_MS;
  return {
    at,
    serial,
    queues,
    failingSince,
    fact: starved ? { known: false, fault: { ...fact.fault, kind: 'unavailable' } } : fact,
  };
}

/** Temporal does not say when a task queue registered, so that is told by comparing two answers. */
function queuesAfter({ value }: Fact<unknown>, earlier: Answer | undefined, at: number): Answer['queues'] {
  const count = (value as Partial<VersionDetail> | undefined)?.taskQueues?.length;
  const before = earlier?.queues;
  if (count === undefined) return before;
  return { count, grewAt: before && count > before.count ? at : before?.grewAt };
}

/** When a budget admits only some of the calls, the same ones must not lose out every time. */
export function longestUnknownFirst(questions: Question[], answers: Answers): Question[] {
  const rank = ({ key, likelyZero }: Question) =>
    answers.get(key)?.failingSince ?? Number.MAX_SAFE_INTEGER - Number(!!likelyZero);
  return questions.toSorted((a, b) => rank(a) - rank(b));
}

export function factKey<K extends FactKind>(kind: K, about: FactTypes[K]['about']): string {
  return `${kind} ${JSON.stringify(about)}`;
}

const RETRY_FAILED_MS = 16_000;
/** A call that only waited for our own budget has cost the server nothing. */
const RETRY_UNSENT_MS = 8_000;
const BATCH_SPACING_MS = 16_000;

/** Hands the planner the facts that are at hand, and notes those that it lacks. The pass fetches them and plans again. */
export class FactSheet {
  readonly open = new Map<string, Question>();
  readonly used = new Set<string>();
  /** When the first periodic fact runs out. */
  expiresAt = Infinity;

  constructor(
    private readonly answers: Answers,
    private readonly moment: { now: number; serial: number | undefined; offsetMs: number },
  ) {}

  ask<K extends FactKind>(
    kind: K,
    about: FactTypes[K]['about'],
    options: AskOptions = {},
  ): Fact<FactTypes[K]['value']> {
    const key = factKey(kind, about);
    const answer = this.answers.get(key);
    const fault = answer?.fact.fault;
    const retryMs = fault?.isOwnBudget ? RETRY_UNSENT_MS : RETRY_FAILED_MS;
    const periodMs = fault ? Math.min(options.everyMs ?? Infinity, retryMs) : options.everyMs;
    this.used.add(key);
    if (periodMs) this.expiresAt = Math.min(this.expiresAt, this.endOfPeriod(periodMs));
    if (answer && this.serves(answer, options, periodMs)) return answer.fact as Fact<FactTypes[K]['value']>;
    if (!this.open.get(key)?.essential) this.open.set(key, { key, kind, about, ...options } as Question);
    return { known: false };
  }

  /** The last answer, however old. It asks for nothing. */
  lastKnown<K extends FactKind>(kind: K, about: FactTypes[K]['about']): FactTypes[K]['value'] | undefined {
    return this.answers.get(factKey(kind, about))?.fact.value as FactTypes[K]['value'] | undefined;
  }

  answeredAt<K extends FactKind>(kind: K, about: FactTypes[K]['about']): number | undefined {
    return this.answers.get(factKey(kind, about))?.at;
  }

  /** When a build was last seen to have gained a task queue. */
  gainedQueueAt(buildID: string): number | undefined {
    return this.answers.get(factKey('version', { buildID }))?.queues?.grewAt;
  }

  /** Whether the last attempt failed, and the one before did not. */
  hasJustFailed<K extends FactKind>(kind: K, about: FactTypes[K]['about']): boolean {
    const answer = this.answers.get(factKey(kind, about));
    return answer?.failingSince !== undefined && answer.failingSince === answer.at;
  }

  /** Periods are aligned, so that all of an object's checks share one wake, and offset, so that a fleet's do not. */
  periodNumber(periodMs: number, at = this.moment.now): number {
    return Math.floor((at + this.offsetFor(periodMs)) / periodMs);
  }

  endOfPeriod(periodMs: number): number {
    return (this.periodNumber(periodMs) + 1) * periodMs - this.offsetFor(periodMs);
  }

  /** Rare checks come in batches, which share their counts and cost less CPU than waking for each. */
  private offsetFor(periodMs: number): number {
    const { offsetMs } = this.moment;
    return periodMs >= 8 * BATCH_SPACING_MS ? offsetMs - (offsetMs % BATCH_SPACING_MS) : offsetMs;
  }

  private serves(answer: Answer, { everyMs, essential }: AskOptions, periodMs: number | undefined): boolean {
    if (essential && !answer.fact.known) return false;
    if (everyMs === undefined || periodMs === undefined) return answer.serial === this.moment.serial;
    return this.periodNumber(periodMs, answer.at) >= this.periodNumber(periodMs);
  }
}

/** A quarter of the wait so far, as a power of two seconds: quick while the end may be near, and slower with time. */
export function periodAfter(waitedMs: number, longestMs: number): number {
  return Math.min(1000 * 2 ** Math.floor(Math.log2(Math.max(waitedMs / 4000, 2))), longestMs);
}
