import { apiKeyOf, NEIGHBOUR, TENANT } from '../manifests.ts';
import type { World } from '../world.ts';

const CREDENTIALS = [TENANT, NEIGHBOUR].map(apiKeyOf).flatMap((key) => [key, btoa(key)]);

export function checkForCredentials(world: World, where: string, value: unknown) {
  const text = JSON.stringify(value);
  if (CREDENTIALS.some((key) => text.includes(key))) world.violate('promise 7', `${where} holds an API key: ${text}`);
}

/** Promise 7, as far as it shows in Kubernetes. The ports check the log, the keys that are used and the work queue. */
export function checkTenants(world: World) {
  if (!world.setup.neighbour) return;
  world.api.listeners.add(({ kind, after }) => {
    if (world.controllerIsActing && after) checkForCredentials(world, `a ${kind}`, after);
  });
}
