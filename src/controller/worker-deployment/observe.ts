import { needsLiveView } from '../../plan/core/actions.ts';
import { answerFrom, longestUnknownFirst } from '../../plan/core/facts.ts';
import type { Settings, TemporalReading } from '../../plan/core/snapshot.ts';
import { isHeldByOldWorker } from '../../plan/deprecated/succession.ts';
import { nextQuestions, type Plan, plan } from '../../plan/plan.ts';
import { isSameJson } from '../../support/json.ts';
import type { Cluster, ClusterView } from '../cluster.ts';
import type { Notifier } from '../notifications/notifier.ts';
import type { Ports } from '../ports.ts';
import { fetchFacts } from './fetch-facts.ts';
import type { Memory } from './memory.ts';
import { failedReading, readTemporal } from './read-temporal.ts';

export interface Pass {
  key: string;
  ports: Ports;
  settings: Settings;
  cluster: Cluster;
  notifier: Pick<Notifier, 'deliveriesOf'>;
  memory: Memory;
}

/**
 * Observes and plans. A plan made from caches and an earlier reading may do only what is harmless when they are out of
 * date; any other is made again from live reads. Undefined when the object has been replaced or deleted meanwhile.
 */
export async function observeAndPlan(pass: Pass, cached: ClusterView): Promise<Plan | undefined> {
  const { clock, answers } = pass.memory;
  const { skewMs } = clock;
  const result = await planFromFreshEnoughView(pass, cached);
  if (clock.skewMs === skewMs) return result;
  // The plan and its facts were timed by a clock that has just turned out to be wrong.
  answers.clear();
  return undefined;
}

async function planFromFreshEnoughView(pass: Pass, cached: ClusterView): Promise<Plan | undefined> {
  const { cluster, memory, key } = pass;
  const { uid, generation } = cached.object.metadata;
  const hasExpired = memory.clock.now() >= memory.readingExpiresAt;
  const reusable = memory.readingGeneration === generation ? reusableReading(memory, hasExpired) : undefined;
  const reading = reusable ?? (await read(pass, cached));
  const first = await planWithFacts(pass, cached, reading);
  if (reusable && Math.min(first.wakeAt, hasExpired ? first.describeBy : Infinity) <= first.situation.now) {
    // The plan finds the reading too old for what it now waits for, or finds that the List will not do.
    memory.forgetReading();
    return planFromFreshEnoughView(pass, cached);
  }
  // In a deletion even an adoption can hurt: it could undo the garbage collector's `--cascade=orphan`.
  if (!first.actions.some((action) => first.situation.deletion || needsLiveView(action))) return first;

  const judged = first.situation.snapshot.temporal;
  const fresh = reusable?.outcome === 'read' && judged.outcome === 'read' ? await read(pass, cached) : judged;
  const live = await cluster.liveView(key);
  // After an edit the reading may be of another server. The edit has queued a pass of its own.
  if (live?.object.metadata.uid !== uid || live.object.metadata.generation !== generation) return undefined;
  // The view leaves out Deployments that have just gone back to the deprecated kind, and the plan would replace them.
  if (cluster.deployments.indexed(key).some((child) => isHeldByOldWorker(child, live.object.metadata.name)))
    return undefined;
  const view = { ...live, connection: cached.connection };
  return fresh === judged && isSameJson(view, cached) ? first : planWithFacts(pass, view, fresh);
}

function reusableReading(memory: Memory, hasExpired: boolean): TemporalReading | undefined {
  const { reading, clock } = memory;
  if (!hasExpired) return reading;
  if (!memory.isListed || clock.now() >= memory.describeBy || reading?.outcome !== 'read') return undefined;
  // The new serial makes the facts run out that a Describe would have.
  memory.reading = { ...reading, serial: ++memory.readCount };
  memory.readingExpiresAt = Infinity;
  memory.isListed = false;
  return memory.reading;
}

async function read({ ports, memory }: Pass, view: ClusterView): Promise<TemporalReading> {
  memory.reading = await readTemporal(ports, view, memory);
  memory.isListed = false;
  memory.readingGeneration = view.object.metadata.generation;
  memory.readingExpiresAt = Infinity;
  return memory.reading;
}

async function planWithFacts(
  { ports, settings, memory }: Pass,
  view: ClusterView,
  reading: TemporalReading,
): Promise<Plan> {
  // One instant for all rounds, so that no answer can run out between two of them.
  const now = memory.clock.now();
  const skewMs = { cluster: ports.clock.skewMs ?? 0, temporal: memory.clock.skewMs };
  const patienceMs = ports.crowd.patienceMs();
  let temporal = reading;
  for (;;) {
    const { answers } = memory;
    const result = plan({ ...view, now, skewMs, settings, temporal, patienceMs, ...memory.forPlanner });
    const questions = nextQuestions(result, !!memory.failure);
    if (questions.length === 0) {
      if (temporal.outcome === 'read') memory.unreadableSince = undefined;
      return result;
    }

    const serial = temporal.outcome === 'read' ? temporal.serial : undefined;
    const facts = await fetchFacts(ports, view, memory, longestUnknownFirst(questions, answers));
    for (const [key, fact] of facts) answers.set(key, answerFrom(fact, answers.get(key), now, serial));
    const essential = questions.filter((question) => question.essential);
    const fault = essential.map(({ key }) => facts.get(key)?.fault).find((found) => found !== undefined);
    if (fault) temporal = memory.reading = failedReading(fault, memory, now);
  }
}
