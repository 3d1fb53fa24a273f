import type { OwnerReference } from 'kubernetes-types/meta/v1';
import { type Desired, readSpec } from '../../api/desired.ts';
import type { FreezeStatus, History } from '../../api/history.ts';
import type { Ledger } from '../../api/ledger.ts';
import { temporalNameOf } from '../../api/names.ts';
import type { ConfigRef, MoveStatus, RestartStatus } from '../../api/old-build-status.ts';
import type { LastCommand, RolloutStatus } from '../../api/rollout-status.ts';
import type { DeletionPolicy } from '../../api/worker-deployment.ts';
import type { Recovery, WorkerDeploymentStatus } from '../../api/worker-deployment-status.ts';
import { isTerminating, type KubeObject } from '../../kube/objects.ts';
import type { Notice } from '../../model/notice.ts';
import { ownerReference, refersToWorkerDeployment } from '../../render/deployment.ts';
import { sha256Hex } from '../../support/hash.ts';
import { shellWord } from '../../support/text.ts';
import { fromTimestamp } from '../../support/time.ts';
import type { DeploymentState } from '../../temporal/model.ts';
import { type Action, isTemporalStep } from './actions.ts';
import { deletionPolicyOf } from './deletion-policy.ts';
import { FactSheet } from './facts.ts';
import { freezeOf } from './freeze.ts';
import { findRecovery, historyOf, ledgerOf } from './loss.ts';
import { otherPlaceOf, placeOfSweptWorkers } from './place.ts';
import { ReplayChecks } from './replay-checks.ts';
import { RolloutState } from './rollout-state.ts';
import type { Snapshot } from './snapshot.ts';
import { adoptedBuild, chooseBuildID, conflictWithRunning } from './target.ts';
import { collectVersions, type Version } from './versions.ts';

/** The snapshot as the policies read it, and the plan that they fill in. It lives for one call of `plan`. */
export class Context {
  readonly now: number;
  readonly temporalName: string;
  /** The status that we last wrote. */
  readonly reported: WorkerDeploymentStatus;
  /** Absent while the spec is invalid. */
  readonly desired?: Desired;
  /** Why the spec's build cannot be rolled out. */
  readonly specProblem?: string;
  /** How the object is being deleted, if it is. */
  readonly deletion?: DeletionPolicy;
  /** Absent unless it was read. */
  readonly temporal?: DeploymentState;
  readonly versions: Version[];
  /** With an invalid spec, the last valid one's. */
  readonly target?: Version;
  readonly adoptedSpecHash?: string;
  readonly facts: FactSheet;
  /** From the object's annotation, which may have come with it from a backup. */
  readonly ledger?: Ledger;
  /** The build that was current, while Temporal has forgotten that. */
  readonly recovery?: Recovery;
  /** As it was before this pass. */
  readonly history?: History;
  readonly freeze?: FreezeStatus;

  readonly notices: Notice[] = [];
  /** Trouble that leaves the phase alone, and is added to its message. */
  readonly asides: string[] = [];
  // State that lives in the status, as it will be written.
  readonly rolloutState: RolloutState;
  readonly replays: ReplayChecks;
  restart?: RestartStatus;
  move?: MoveStatus;
  heldConfig: ConfigRef[];
  lastCommand?: LastCommand;
  answeredAnnotation?: string;

  /** Private, so that no policy comes to depend on which others ran before it. */
  private readonly actions: Action[] = [];
  private mustStoreFirst = false;
  private earliestWake = Infinity;

  constructor(readonly snapshot: Snapshot) {
    const { object, now, temporal } = snapshot;
    const { desired, problem } = readSpec(object);
    this.now = now;
    this.temporalName = temporalNameOf(object.metadata);
    this.reported = object.status ?? {};
    this.desired = desired;
    this.deletion = isTerminating(object) ? deletionPolicyOf(snapshot) : undefined;
    this.temporal = temporal.outcome === 'read' && this.deletion !== 'Orphan' ? temporal.state : undefined;

    const offsetMs = Number.parseInt(sha256Hex(object.metadata.uid).slice(0, 6), 16);
    const serial = temporal.outcome === 'read' ? temporal.serial : undefined;
    this.facts = new FactSheet(snapshot.answers, { now, serial, offsetMs });

    this.ledger = ledgerOf(object);
    const adopted = adoptedBuild(snapshot, desired, this.ledger);
    this.adoptedSpecHash = adopted?.specHash;
    const targetID =
      adopted?.buildID ?? (desired ? chooseBuildID(snapshot, desired) : this.reported.targetVersion?.buildID);
    this.versions = collectVersions(snapshot, this.temporal, targetID).map((version) => ({
      ...version,
      elsewhere: otherPlaceOf(snapshot, this.facts, version) ?? placeOfSweptWorkers(this, version),
    }));
    this.target = this.versionNamed(targetID);
    this.specProblem = problem ?? (desired && this.target && conflictWithRunning(snapshot, this.target, desired));

    const { rollout, lastCommand, restart, move, heldConfig, phase } = this.reported;
    this.rolloutState = new RolloutState(rollout, targetID, now);
    this.replays = new ReplayChecks(this.reported.replay?.checks);
    this.lastCommand = lastCommand;
    this.answeredAnnotation = this.reported.answeredAnnotation;
    this.history = historyOf(object);
    this.freeze = freezeOf(snapshot);
    this.restart = restart;
    this.move = move;
    this.heldConfig = (phase ? heldConfig : this.ledger?.heldConfig) ?? [];
    this.recovery = findRecovery(this);
  }

  get rollout(): Readonly<RolloutStatus> {
    return this.rolloutState.value;
  }

  /** The build that should get the traffic: the target, unless it is aborted or the object is being deleted. */
  get wanted(): Version | undefined {
    const { aborted } = this.rollout;
    if (this.deletion) return undefined;
    return this.recovering ?? (aborted ? this.versionNamed(aborted.heldOn) : this.target);
  }

  /** The build that is to get back the traffic that Temporal has lost. An undo or `promote --full` says otherwise. */
  get recovering(): Version | undefined {
    return this.isRecovering ? this.versionNamed(this.recovery?.buildID) : undefined;
  }

  /** Also true while nothing is known of that build but its ID. */
  get isRecovering(): boolean {
    const { aborted, promotedTo } = this.rollout;
    if (!this.recovery) return false;
    if (!aborted) return promotedTo !== 'Full';
    return !aborted.heldOn && !aborted.toUnversioned && this.recovery.buildID !== this.target?.buildID;
  }

  get deletionRequestedAt(): number | undefined {
    return this.fromClusterTime(fromTimestamp(this.snapshot.object.metadata.deletionTimestamp));
  }

  /** The object is being deleted without waiting for its workflows, so their workers are no longer ours to look after. */
  get isLettingGo(): boolean {
    return this.deletion === 'Immediate' || this.deletion === 'Orphan';
  }

  get rolloutStartedAt(): number {
    return fromTimestamp(this.rollout.startedAt) ?? this.now;
  }

  get current(): Version | undefined {
    return this.versions.find(({ status }) => status === 'Current');
  }

  /** Whether the stored status was written for the spec as it is now. */
  get specIsReported(): boolean {
    return this.reported.observedGeneration === this.snapshot.object.metadata.generation;
  }

  /** The one change of routing that this pass makes, once it is planned. */
  get routeChange(): (Action & { kind: 'route' }) | undefined {
    return this.actions.find((action) => action.kind === 'route');
  }

  hasActions(): boolean {
    return this.actions.length > 0;
  }

  writesToTemporal(): boolean {
    return this.actions.some(isTemporalStep);
  }

  /** What the pass does, in order, and when the next one is due. */
  conclude(): { actions: Action[]; wakeAt: number } {
    const wakeAt = Math.min(this.earliestWake, this.facts.expiresAt);
    if (this.mustStoreFirst || this.rolloutState.hasNewDecision)
      return { actions: [], wakeAt: Math.min(wakeAt, this.now + 1) };
    // A Temporal write may have to wait its turn, and should not hold up the rest. Nothing waits for the ledger.
    const rank = (action: Action) => (action.kind === 'setLedger' ? 2 : Number(isTemporalStep(action)));
    return { actions: this.actions.toSorted((a, b) => rank(a) - rank(b)), wakeAt };
  }

  /** A time that Kubernetes wrote, on Temporal's clock, which is ours. */
  fromClusterTime(time: number | undefined): number | undefined {
    return time && time + (this.snapshot.skewMs?.temporal ?? 0);
  }

  versionNamed(buildID: string | undefined): Version | undefined {
    return this.versions.find((version) => version.buildID === buildID);
  }

  /** One of the plugin's commands for this object, to quote in a message. */
  commandLine(verb: string, ...flags: string[]): string {
    const { name, namespace } = this.snapshot.object.metadata;
    return `\`${['shiftboss', verb, name, '-n', namespace ?? '', ...flags].map(shellWord).join(' ')}\``;
  }

  /** Makes this pass only write the status, as a decision about the rollout does. The next one acts on it. */
  storeBeforeActing(): void {
    this.mustStoreFirst = true;
  }

  /** Tells of trouble that is no verdict on the spec: in one Event, and in the message for as long as it lasts. `false` when it has had its Event. */
  warn(reason: string, message: string, occurrence: string | false): void {
    if (this.asides.includes(message)) return;
    if (occurrence !== false) this.notices.push({ type: 'Warning', reason, message, occurrence });
    this.asides.push(message);
  }

  act(action: Action): void {
    this.actions.push(action);
  }

  wakeAt(time: number): void {
    this.earliestWake = Math.min(this.earliestWake, time);
  }

  /** Whether the time has come. If not, the pass runs again when it does. */
  reached(time: number): boolean {
    if (time > this.now) this.wakeAt(time);
    return time <= this.now;
  }

  /** The owners that a child should have: ours among them, unless it is being orphaned. */
  ownersFor(child: KubeObject | undefined, blockOwnerDeletion: boolean): OwnerReference[] {
    const { metadata } = this.snapshot.object;
    const present = child?.metadata.ownerReferences ?? [];
    const others = present.filter((owner) => !refersToWorkerDeployment(owner, metadata.name));
    if (this.deletion === 'Orphan') return others;
    const hasOwner = present.some(
      (owner) => owner.controller && (owner.uid === metadata.uid || others.includes(owner)),
    );
    return hasOwner ? present : [...others, ownerReference(metadata, blockOwnerDeletion)];
  }
}

/** What a pass found, for those who read its plan. Nothing can be planned through it. */
export type Situation = Pick<
  Context,
  | 'snapshot'
  | 'now'
  | 'temporalName'
  | 'reported'
  | 'desired'
  | 'specProblem'
  | 'specIsReported'
  | 'deletion'
  | 'temporal'
  | 'versions'
  | 'target'
  | 'wanted'
  | 'current'
  | 'adoptedSpecHash'
  | 'rolloutStartedAt'
  | 'history'
>;
