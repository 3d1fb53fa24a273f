import { progressive, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';

/** The queue that the simulation's pods poll. */
const QUEUE = 'orders';
export const worker = (tag: string) => standIn(tag, { TEMPORAL_TASK_QUEUE: QUEUE });

async function ramp(tenant: Tenant) {
  await tenant.ship(worker('v1'), { rollout: progressive([25, '1h']) });
  await tenant.edit(worker('v2'));
  await tenant.untilRamp(25);
}

async function drain(tenant: Tenant, workflows = 1) {
  const v1 = await tenant.ship(worker('v1'));
  for (let count = 0; count < workflows; count++) await tenant.park(v1, QUEUE);
  const v2 = await tenant.ship(worker('v2'));
  await tenant.until('the count', (status) => status.deprecatedVersions[0].pinnedWorkflows === workflows);
  return { v1, v2 };
}

/** The states in which a release is recorded, for later ones to take on. */
export const SCENES: Record<string, (tenant: Tenant) => Promise<unknown>> = {
  'mid-ramp': ramp,
  draining: drain,
  async paused(tenant) {
    await ramp(tenant);
    await tenant.command('pause');
    await tenant.untilPhase('Paused');
  },
  async aborted(tenant) {
    await ramp(tenant);
    await tenant.command('abort');
    await tenant.until('it to drain', ({ targetVersion }) => targetVersion.status === 'Drained');
  },
  async undone(tenant) {
    await tenant.ship(worker('v1'));
    await tenant.ship(worker('v2'));
    await tenant.command('undo');
    await tenant.until('it to drain', ({ targetVersion }) => targetVersion.status === 'Drained');
  },
  async overridden(tenant) {
    const { v1 } = await drain(tenant);
    const patch = { spec: { containers: [{ name: 'worker', image: 'orders:v1-hotfix' }] } };
    await tenant.edit(undefined, { versionOverrides: [{ buildID: v1, patch }] });
    await tenant.until('the override', (status) => status.deprecatedVersions[0].override === 'Applied');
  },
  async 'mid-move'(tenant) {
    // More than one batch.
    const { v1, v2 } = await drain(tenant, 110);
    await tenant.command('move', { buildID: v1, toBuildID: v2 });
    await tenant.until('a first batch', ({ move }) => move.remaining < move.total);
  },
  async deleting(tenant) {
    await drain(tenant);
    await tenant.kubectl('delete', 'wd', tenant.name, '--wait=false');
    await tenant.untilPhase('Deleting', /^build \S+ waits for 1 pinned workflow to close\. /);
  },
};
