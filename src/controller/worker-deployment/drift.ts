import { sleep } from '../../support/clock.ts';
import type { Credentials } from '../../temporal/credentials.ts';
import { faultOf } from '../../temporal/errors.ts';
import {
  type DeploymentState,
  type DeploymentSummary,
  type Endpoint,
  needsPerson,
  type Routing,
} from '../../temporal/model.ts';
import type { WorkflowSigns } from '../../temporal/workflows/model.ts';
import { WorkflowReader } from '../../temporal/workflows/reader.ts';
import { lookForSigns } from '../../temporal/workflows/signs.ts';
import type { Ports } from '../ports.ts';
import type { Memory } from './memory.ts';

const INTERVAL_MS = 30_000;

/** Finds changes that others make in Temporal, and stuck workflows, for a whole namespace at once, so that settled objects need not poll. */
export async function watchForDrift(
  ports: Ports,
  memories: ReadonlyMap<string, Memory>,
  wake: (key: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const inFlight = new Map<string, Promise<void>>();
  for (await sleep(ports.clock, INTERVAL_MS, signal); !signal.aborted; await sleep(ports.clock, INTERVAL_MS, signal)) {
    for (const [id, group] of byEndpoint(memories)) {
      // Not awaited, so that a server that hangs does not hold up the others.
      if (!inFlight.has(id))
        inFlight.set(
          id,
          checkRouting(ports, group, wake)
            .then(() => checkWorkflows(ports, group, wake))
            .finally(() => inFlight.delete(id)),
        );
    }
  }
}

/** Objects that reach one namespace with the same credentials. */
interface Group {
  endpoint: Endpoint;
  credentials: Credentials;
  members: Map<string, Memory>;
}

function byEndpoint(memories: ReadonlyMap<string, Memory>) {
  const groups = new Map<string, Group>();
  for (const [key, memory] of memories) {
    const { endpoint, keys, reading } = memory;
    const { credentials } = keys.controller;
    // One that cannot read Temporal is retrying by itself.
    if (!endpoint || !credentials || reading?.outcome !== 'read') continue;
    const id = JSON.stringify([endpoint, credentials.id]);
    const group = groups.get(id) ?? { endpoint, credentials, members: new Map<string, Memory>() };
    groups.set(id, group);
    group.members.set(key, memory);
  }
  return groups;
}

async function checkRouting(
  { temporal, log }: Ports,
  { endpoint, credentials, members }: Group,
  wake: (key: string) => void,
): Promise<void> {
  const lookAgain = (key: string, memory: Memory) => {
    memory.forgetReading();
    wake(key);
  };
  try {
    // An object's key is also its name in Temporal. Absence from the List proves nothing.
    const listing = temporal.gatewayFor(endpoint, credentials).listDeployments();
    const summaries = await listing.finally(() => {
      for (const memory of members.values()) memory.isListed = false;
    });
    for (const summary of summaries) {
      const memory = members.get(summary.name);
      if (memory?.reading?.outcome !== 'read') continue;
      const drift = agrees(summary, memory.reading.state) ? '' : JSON.stringify(summary);
      if (drift && drift !== memory.lastDrift) lookAgain(summary.name, memory);
      memory.lastDrift = drift;
      memory.isListed = !drift;
    }
    for (const memory of members.values()) memory.listRefused = false;
  } catch (error) {
    const { kind, message } = faultOf(error);
    log.warn({ ...endpoint, error: message }, 'cannot list Worker Deployments');
    if (kind === 'busy' || kind === 'internal') return;
    const refused = needsPerson({ kind, message }) && kind !== 'namespaceNotFound';
    for (const [key, memory] of members) {
      // Credentials that may describe but not list would otherwise cost a look every time.
      if (refused && memory.listRefused) continue;
      memory.listRefused = refused;
      lookAgain(key, memory);
    }
  }
}

async function checkWorkflows(
  { temporal, clock, log }: Ports,
  { endpoint, credentials, members }: Group,
  wake: (key: string) => void,
): Promise<void> {
  try {
    const reader = new WorkflowReader(temporal.gatewayFor(endpoint, credentials), 'housekeeping', () => clock.random());
    const signsOf = await lookForSigns(reader, clock.now());
    for (const [key, memory] of members) {
      const signs = signsOf(key, memory.queues);
      if (isNews(signs, memory.signs)) wake(key);
      memory.signs = signs;
    }
  } catch (error) {
    const { kind, message } = faultOf(error);
    if (kind !== 'busy') log.warn({ ...endpoint, error: message }, 'cannot list open workflows');
    // Each object then looks for itself, now and then.
    for (const memory of members.values()) memory.signs = { open: true, stuck: memory.signs?.stuck ?? false };
  }
}

function isNews(signs: WorkflowSigns, before: WorkflowSigns | undefined): boolean {
  // Where the last look could not tell, any build may have lost its last workflow.
  const mayHaveDrained = before?.open && (before.builds?.some((buildID) => !signs.builds?.includes(buildID)) ?? true);
  return (signs.open && !before?.open) || (signs.stuck && !before?.stuck) || (!!signs.builds && !!mayHaveDrained);
}

function agrees({ routing, latestBuildID }: DeploymentSummary, state: DeploymentState): boolean {
  const shares = ({ current, ramp }: Routing) => JSON.stringify([current, ramp?.buildID, ramp?.percentage]);
  return (
    shares(routing) === shares(state.routing) &&
    (!latestBuildID || state.versions.some(({ buildID }) => buildID === latestBuildID))
  );
}
