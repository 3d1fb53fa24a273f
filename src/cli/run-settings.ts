import { resolve } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { type Destination, destination } from '../api/notifications.ts';
import type { KubeClient } from '../kube/client.ts';
import { KubeError } from '../kube/errors.ts';
import { namespaces } from '../kube/resources.ts';
import type { Settings } from '../plan/core/snapshot.ts';
import { parseCount } from '../plugin/arguments.ts';
import type { PrometheusAccess } from '../prometheus/headers.ts';
import { sleep, systemClock } from '../support/clock.ts';
import { messageOf } from '../support/errors.ts';
import { parseJson } from '../support/json.ts';
import type { Log } from '../support/log.ts';
import type { RunOptions } from './run-options.ts';

const INELIGIBLE_LIMIT = 'CONTROLLER_MAX_DEPLOYMENT_VERSIONS_INELIGIBLE_FOR_DELETION';

export const homeNamespace = () => process.env.POD_NAMESPACE || 'default';

export function prometheusAccessFrom(options: RunOptions): PrometheusAccess | undefined {
  const { prometheusAddress: address, prometheusBearerTokenFile, prometheusHeadersDir } = options;
  return address && { address, bearerTokenFile: prometheusBearerTokenFile, headersDir: prometheusHeadersDir };
}

/** From the flags and the environment. Waits for as long as the API server is away. */
export async function settingsFrom(options: RunOptions, kube: KubeClient, log: Log): Promise<Settings> {
  const maxIneligibleVersions = ineligibleLimit();
  const destinations = destinationsFrom(options);
  const name = process.env.CONTROLLER_IDENTITY || 'shiftboss';
  return {
    identity: `${name}/${await homeNamespaceUID(kube, log)}`,
    predecessors: [name, ...(options.predecessorIdentities ?? [])],
    version: manifest.version,
    defaultMinVersionsToKeep: options.defaultMinVersionsToKeep,
    maxIneligibleVersions,
    settledIntervalMs: options.settledCheckInterval,
    checker: options.replayImage ? { image: options.replayImage, command: checkerCommand() } : undefined,
    namespaced: !!options.watchNamespaces?.length,
    destinations,
  };
}

function destinationsFrom({ notificationDestination: texts = [] }: RunOptions): Destination[] {
  const destinations = texts.map((text, index) => {
    const source = `--notification-destination number ${index + 1}`;
    const parsed = destination.safeParse(parseJson(text));
    if (parsed.success) return parsed.data;
    const problems = parsed.error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; ');
    throw new Error(
      `${source} is invalid (${problems}). Write JSON such as {"name":"team","type":"slack","secret":"team-slack"}`,
    );
  });
  const twin = destinations.find(({ name }, index) => destinations.findIndex((one) => one.name === name) < index);
  if (twin) throw new Error(`--notification-destination names ${twin.name} twice; give each a name of its own`);
  return destinations;
}

/** The checker runs in the controller's own image, where the paths are the same. */
const checkerCommand = () => [process.execPath, ...process.execArgv, resolve(process.argv[1] ?? ''), 'replay-checker'];

/** Part of the identity, so that controllers of the same name in two clusters do not take each other for themselves. */
async function homeNamespaceUID(kube: KubeClient, log: Log): Promise<string> {
  const name = homeNamespace();
  for (;;) {
    try {
      const namespace = await kube.get(namespaces, { name });
      if (!namespace) throw new Error('it does not exist');
      return namespace.metadata.uid;
    } catch (error) {
      if (!(error instanceof KubeError && error.transient))
        throw new Error(`cannot read namespace ${name}, which POD_NAMESPACE names: ${messageOf(error)}`);
      log.warn({ error: error.message }, 'cannot reach the API server; retrying');
      await sleep(systemClock, 2_000);
    }
  }
}

function ineligibleLimit(): number | undefined {
  const text = process.env[INELIGIBLE_LIMIT];
  try {
    return text ? parseCount(text) : undefined;
  } catch (error) {
    throw new Error(`${INELIGIBLE_LIMIT} is invalid. ${messageOf(error)}`);
  }
}
