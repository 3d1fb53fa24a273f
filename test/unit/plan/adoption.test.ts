import { expect, test } from 'vitest';
import { decide, type Scene } from '../../support/snapshots.ts';
import { standIn } from '../../support/specs.ts';

const foreignHash = ({ spec }: any) =>
  (spec.template.metadata.annotations['temporal.io/pod-template-spec-hash'] = 'made-another-way');
const options = { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' };

/** As Temporal's Go controller leaves an object. */
function inherited(workerOptions: object, reason = 'RolloutComplete'): Scene {
  const conditions = [
    {
      type: 'Ready',
      status: 'True',
      reason,
      message: '',
      observedGeneration: 1,
      lastTransitionTime: '2026-01-01T00:00:00Z',
    },
  ];
  return {
    target: 'theirs',
    builds: [{ id: 'theirs', status: 'Current', pods: 1, deployment: foreignHash }],
    spec: { workerOptions },
    status: { conditions, targetVersion: { buildID: 'theirs', status: 'Current' } },
  };
}

const restarts = (scene: Scene) =>
  decide(scene).actions.filter(({ kind, change }) => kind === 'createDeployment' || change?.spec?.template);

test.for([
  ['computed', options],
  ['custom', { ...options, unsafeCustomBuildID: 'theirs' }],
] as const)(
  'an inherited %s build is kept through edits of other fields, until its template changes',
  ([, workerOptions]) => {
    const scene = inherited(workerOptions);
    const edited = (template: object): Scene => ({
      ...scene,
      status: decide(scene).status,
      metadata: { generation: 2 },
      spec: { workerOptions, deployment: { replicas: 5, template } },
    });
    expect([restarts(scene), restarts(edited(standIn('v1')))]).toEqual([[], []]);
    expect(decide(edited(standIn('v1'))).status.targetVersion.buildID).toBe('theirs');
    expect(restarts(edited(standIn('v2')))).toHaveLength(1);
  },
);

test('a build ID is not taken from a status about another generation, or from a blocked pass', () => {
  for (const scene of [
    { ...inherited(options), metadata: { generation: 2 } },
    inherited(options, 'ConnectionNotFound'),
  ]) {
    expect(decide(scene).status.targetVersion.buildID).toMatch(/^v1-/);
  }
});
