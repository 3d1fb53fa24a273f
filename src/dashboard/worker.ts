import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { hasStatus } from '../kube/errors.ts';
import type { ObjectName } from '../kube/objects.ts';
import { controllerRevisions, events } from '../kube/resources.ts';
import { buildOf } from '../model/deployments.ts';
import { childSelection, rolloutCommands, workerDeployments } from '../model/resources.ts';
import { LiveWorker } from '../plugin/live.ts';
import type { Session } from '../plugin/session.ts';
import { listIfAllowed, loadRelated } from '../plugin/sources.ts';
import { sleep } from '../support/clock.ts';
import { messageOf } from '../support/errors.ts';
import { type Offer, offersFor } from '../view/offers.ts';
import type { Sources } from '../view/sources.ts';
import { workerView } from '../view/worker.ts';
import type { EventView, WorkerDetails, WorkerMessage } from './protocol.ts';
import { mayI } from './rights.ts';

const RETRY_MS = 1_000;
const RIGHTS_LAST_MS = 15_000;
const MOST_EVENTS = 50;

export const READ_ONLY = 'This dashboard was started with --read-only.';

interface Rights {
  mayCreateCommands: boolean;
  mayPatch: boolean;
}

type Related = Omit<Sources, 'object'> & Pick<WorkerDetails, 'events' | 'savedBuilds'> & { rights: Rights };

/** One WorkerDeployment, for one page. It outlasts the object, which may be made again. */
export class WorkerFeed {
  private live?: LiveWorker<Related>;
  private absence?: WorkerMessage & { trouble?: string };
  private rights?: { value: Rights; at: number };
  private lastInputs: unknown[] = [];

  constructor(
    private readonly session: Session,
    private readonly name: ObjectName,
    private readonly readOnly: boolean,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await sleep(this.session.clock, RETRY_MS, signal)) {
      this.live = new LiveWorker(this.session.kube, this.name, () => this.loadRelated());
      try {
        await this.live.run(signal);
        this.absence = { state: 'missing' };
      } catch (error) {
        const message = messageOf(error);
        this.absence = hasStatus(error, 403) ? { state: 'forbidden', message } : { state: 'loading', trouble: message };
      }
      this.live = undefined;
    }
  }

  /** Undefined when nothing has changed since the last call. */
  news(): (WorkerMessage & { trouble?: string }) | undefined {
    const { reading, trouble } = this.live ?? {};
    const inputs = [reading ?? this.absence, trouble];
    if (this.lastInputs.length > 0 && inputs.every((input, index) => input === this.lastInputs[index]))
      return undefined;
    this.lastInputs = inputs;
    if (!reading) return { trouble, ...(this.absence ?? { state: 'loading' }) };
    const now = this.session.clock.now();
    const { object, events, savedBuilds, rights } = reading;
    const offers = offersFor(object, now, savedBuilds).map((offer) => ({
      ...offer,
      denied: this.whyDenied(offer, object, rights),
    }));
    return { state: 'ready', trouble, view: workerView(reading, now), offers, events, savedBuilds };
  }

  private whyDenied({ choices }: Offer, { status }: WorkerDeployment, rights: Rights): string | undefined {
    if (this.readOnly) return READ_ONLY;
    const isAboutNamespace = choices.some(({ request }) => !('buildID' in request));
    if ((rights.mayCreateCommands && status?.takesRolloutCommands) || (rights.mayPatch && !isAboutNamespace))
      return undefined;
    if (rights.mayCreateCommands)
      return 'The controller does not take RolloutCommands, and you may not patch this WorkerDeployment.';
    return `You may not create RolloutCommands in namespace ${this.name.namespace}. Ask for the operator role.`;
  }

  private async loadRelated(): Promise<Related> {
    const { kube } = this.session;
    const [related, revisions, events, rights] = await Promise.all([
      loadRelated(kube, this.name),
      listIfAllowed(kube, controllerRevisions, { ...childSelection(this.name), metadataOnly: true }),
      this.loadEvents(),
      this.loadRights(),
    ]);
    const newestFirst = revisions?.toSorted((a, b) =>
      byNewest(a.metadata.creationTimestamp, b.metadata.creationTimestamp),
    );
    return { ...related, events, rights, savedBuilds: newestFirst && [...new Set(newestFirst.map(buildOf))] };
  }

  private async loadEvents(): Promise<EventView[] | undefined> {
    const { namespace, name } = this.name;
    const fieldSelector = `involvedObject.kind=${workerDeployments.kind},involvedObject.name=${name}`;
    const items = await listIfAllowed(this.session.kube, events, { namespace, fieldSelector });
    // Several often share a second, and their versions tell which came last.
    const newestFirst = items?.sort((a, b) => Number(b.metadata.resourceVersion) - Number(a.metadata.resourceVersion));
    return newestFirst?.slice(0, MOST_EVENTS).map(({ metadata, lastTimestamp, type, reason = '', message = '' }) => ({
      id: metadata.uid,
      time: lastTimestamp ?? metadata.creationTimestamp,
      isWarning: type === 'Warning',
      reason,
      message,
    }));
  }

  private async loadRights(): Promise<Rights> {
    const { kube, clock } = this.session;
    if (this.rights && clock.now() - this.rights.at < RIGHTS_LAST_MS) return this.rights.value;
    const [mayCreateCommands, mayPatch] = await Promise.all([
      mayI(kube, 'create', rolloutCommands, { namespace: this.name.namespace }),
      mayI(kube, 'patch', workerDeployments, this.name),
    ]);
    this.rights = { value: { mayCreateCommands, mayPatch }, at: clock.now() };
    return this.rights.value;
  }
}

const byNewest = (a = '', b = '') => b.localeCompare(a);
