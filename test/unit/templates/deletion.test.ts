import { describe, expect, test } from 'vitest';
import { attachmentOf } from '../../../src/plan/core/attachments.ts';
import { toTimestamp } from '../../../src/support/time.ts';
import { decide, MINUTE, NOW } from '../../support/snapshots.ts';

const DELETED_AT = NOW - 10 * MINUTE;
const FINALIZER = 'temporal.io/delete-protection';
const ours = { apiVersion: 'temporal.io/v1alpha1', kind: 'WorkerDeployment', name: 'orders', controller: true };

/** A deletion that has nothing left to do in Temporal, and one template. */
function lastStage({ template = {}, copies = [], scene = {} }: any) {
  const attachment = attachmentOf({
    metadata: { name: 'hpa', uid: 'template', creationTimestamp: toTimestamp(DELETED_AT), ...template },
    spec: { workerDeploymentRef: { name: 'orders' } },
    status: { versions: copies },
  });
  return decide({
    target: 'v1',
    builds: [],
    metadata: { deletionTimestamp: toTimestamp(DELETED_AT), finalizers: [FINALIZER] },
    status: { phase: 'Deleting' },
    snapshot: { attachments: [attachment] },
    ...scene,
  });
}

describe('the deletion of a WorkerDeployment', () => {
  const orphan = { spec: { deletionPolicy: 'Orphan' } };
  const [deletesIt, letsGo] = [['deleteTemplate'], ['setFinalizers']];

  test.each([
    ['deletes a template before it lets go', {}, deletesIt],
    ['deletes one under Immediate', { scene: { spec: { deletionPolicy: 'Immediate' } } }, deletesIt],
    ['deletes one that it still owns', { template: { ownerReferences: [ours] } }, deletesIt],
    ['first waits for its copies', { copies: [{ buildID: 'v1', resourceName: 'copy' }] }, []],
    ['does not wait for one that is being deleted', { template: { deletionTimestamp: toTimestamp(NOW) } }, letsGo],
    ['leaves one that was applied meanwhile', { template: { creationTimestamp: toTimestamp(NOW) } }, letsGo],
    ['leaves one that has another owner', { template: { ownerReferences: [{ kind: 'App' }] } }, letsGo],
    ['leaves it if there never were workers', { scene: { status: { phase: 'Degraded' } } }, letsGo],
    ['leaves it under Orphan', { scene: orphan }, letsGo],
    ['waits under Orphan until it no longer owns it', { scene: orphan, template: { ownerReferences: [ours] } }, []],
  ])('%s', (_, state, steps) => {
    expect(lastStage(state).actions.map(({ kind }) => kind)).toEqual(steps);
  });
});
