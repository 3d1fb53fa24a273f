import { sleep } from '../support/clock.ts';
import { faultOf } from '../temporal/errors.ts';
import type { DeploymentState, DeploymentSummary, Endpoint, Routing } from '../temporal/model.ts';
import type { Memory } from './memory.ts';
import type { Ports } from './ports.ts';

const INTERVAL_MS = 30_000;

/** Finds changes that others make in Temporal, for a whole namespace with one List, so that settled objects need not poll. */
export async function watchForDrift(
  ports: Ports,
  memories: ReadonlyMap<string, Memory>,
  wake: (key: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const inFlight = new Map<string, Promise<void>>();
  for (await sleep(ports.clock, INTERVAL_MS, signal); !signal.aborted; await sleep(ports.clock, INTERVAL_MS, signal)) {
    for (const [id, { endpoint, members }] of byEndpoint(memories)) {
      // Not awaited, so that a server that hangs does not hold up the others.
      if (!inFlight.has(id))
        inFlight.set(
          id,
          checkNamespace(ports, endpoint, members, wake).finally(() => inFlight.delete(id)),
        );
    }
  }
}

function byEndpoint(memories: ReadonlyMap<string, Memory>) {
  const groups = new Map<string, { endpoint: Endpoint; members: Map<string, Memory> }>();
  for (const [key, memory] of memories) {
    // One that cannot read Temporal is retrying by itself.
    if (!memory.endpoint || memory.reading?.outcome !== 'read') continue;
    const id = JSON.stringify(memory.endpoint);
    const group = groups.get(id) ?? { endpoint: memory.endpoint, members: new Map<string, Memory>() };
    groups.set(id, group);
    group.members.set(key, memory);
  }
  return groups;
}

async function checkNamespace(
  { temporal, log }: Ports,
  endpoint: Endpoint,
  members: Map<string, Memory>,
  wake: (key: string) => void,
): Promise<void> {
  const lookAgain = (key: string, memory: Memory) => {
    memory.forgetReading();
    wake(key);
  };
  try {
    // An object's key is also its name in Temporal. Absence from the List proves nothing.
    for (const summary of await temporal.gatewayFor(endpoint).listDeployments()) {
      const memory = members.get(summary.name);
      const drift = JSON.stringify(summary);
      if (memory?.reading?.outcome !== 'read' || memory.lastDrift === drift || agrees(summary, memory.reading.state))
        continue;
      memory.lastDrift = drift;
      lookAgain(summary.name, memory);
    }
  } catch (error) {
    const { kind, message } = faultOf(error);
    log.warn({ ...endpoint, error: message }, 'cannot list Worker Deployments');
    if (kind === 'unavailable' || kind === 'namespaceNotFound')
      for (const [key, memory] of members) lookAgain(key, memory);
  }
}

function agrees({ routing, latestBuildID }: DeploymentSummary, state: DeploymentState): boolean {
  const shares = ({ current, ramp }: Routing) => JSON.stringify([current, ramp?.buildID, ramp?.percentage]);
  return (
    shares(routing) === shares(state.routing) &&
    (!latestBuildID || state.versions.some(({ buildID }) => buildID === latestBuildID))
  );
}
