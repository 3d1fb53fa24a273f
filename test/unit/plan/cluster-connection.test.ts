import { describe, expect, test } from 'vitest';
import { reconnected } from '../../../src/render/connection.ts';
import { type Build, decide, NOW, type Scene, summarised } from '../../support/snapshots.ts';

const endpoint = { hostPort: 'temporal:7233', namespace: 'default' };
const apiKey = { apiKeySecretRef: { name: 'temporal', key: 'key' } };

describe('an object that may no longer use its connection', () => {
  const shutOut = (scene: Scene) => {
    const temporal = { outcome: 'failed', fault: { kind: 'notAllowed', message: 'left out' }, since: NOW } as const;
    const { status } = decide({ ...scene, target: 'v2' });
    return decide({ ...scene, status, snapshot: { temporal } });
  };
  const v2: Build = { id: 'v2', status: 'Current', pods: 1 };

  test('says so, and neither starts a build nor retires one', () => {
    const { actions, verdict } = shutOut({ target: 'v3', builds: [{ id: 'v1', status: 'Drained', pods: 1 }, v2] });
    expect(verdict).toMatchObject({ phase: 'Degraded', reason: 'ConnectionNotAllowed' });
    expect(summarised(actions)).toEqual([]);
  });

  test('gets lost workers back', () => {
    const v1: Build = { id: 'v1', status: 'Draining', pinned: 1, saved: true };
    const { actions } = shutOut({ target: 'v2', builds: [v1, { ...v2, pods: undefined, saved: true }] });
    expect(summarised(actions).sort()).toEqual(['create v1', 'create v2']);
  });

  test('has its sleeping builds woken, since no task could wake them later', () => {
    const { deployment } = decide({ target: 'v2', builds: [v2] }).situation.snapshot.object.spec!;
    const spec = {
      deployment: { template: deployment?.template },
      autoscaling: { maxReplicas: 5, draining: { minReplicas: 0 } },
    };
    const asleep = ({ metadata }: any) => {
      delete metadata.annotations['shiftboss/scaled-down'];
      metadata.annotations['shiftboss/asleep'] = 'true';
    };
    const builds = [{ id: 'v1', status: 'Draining', pinned: 1, pods: 0, deployment: asleep }, v2];
    expect(summarised(decide({ target: 'v2', builds, spec }).actions)).toEqual([]);
    expect(summarised(shutOut({ target: 'v2', builds, spec }).actions)).toEqual(['scale v1 1']);
  });
});

describe('pods that have a key from a Secret', () => {
  const withKey = (deployment: any) => {
    deployment.spec.template = reconnected(deployment.spec.template, endpoint, apiKey);
    deployment.metadata.annotations['shiftboss/credential-use'] = 'apiKey/key';
  };
  const v1: Build = { id: 'v1', status: 'Current', pods: 1, deployment: withKey };
  const under = (security: object, scene: Partial<Scene> = {}) => {
    const snapshot = { connection: { endpoint, maxVersions: 100, security } };
    const { actions, notices } = decide({ target: 'v1', builds: [v1], config: { finalizers: [] }, snapshot, ...scene });
    const template = actions.map(({ change, deployment }) => (change ?? deployment)?.spec?.template).find(Boolean);
    const variables = template?.spec.containers[0].env.map(({ name }: any) => name);
    return { keys: variables?.filter((name: string) => /API_KEY/.test(name)), notices };
  };
  const files = { apiKeyFile: '/vault/key' };

  test('keep it, with a Warning, when the controller moves to a file', () => {
    const { keys, notices } = under(files);
    expect(keys).toBeUndefined();
    expect(notices).toMatchObject([{ type: 'Warning', reason: 'CredentialsKept' }]);
  });

  test('come back with it when they are lost', () => {
    expect(under(files, { builds: [{ ...v1, pods: undefined, saved: true }] }).keys).toEqual(['TEMPORAL_API_KEY']);
  });

  test('are left alone in silence when workerCredentials names that Secret', () => {
    expect(under({ ...files, workerCredentials: apiKey })).toEqual({ keys: undefined, notices: [] });
  });

  test('give it up when a person says so', () => {
    const restart = { at: '2026-01-01T12:00:00.000Z', refreshConnection: true, builds: ['v1'] };
    expect(under(files, { status: { restart } }).keys).toEqual([]);
  });

  test('exchange it for a token of their own', () => {
    expect(under({ serviceAccountToken: { audience: 'temporal' } }).keys).toEqual(['TEMPORAL_API_KEY_FILE']);
  });
});
