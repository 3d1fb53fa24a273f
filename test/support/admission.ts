import { beforeAll, describe, expect, test } from 'vitest';
import { workerDeploymentSpec } from '../../src/api/worker-deployment.ts';
import { resource } from '../../src/kube/resources.ts';
import { lintSources } from '../../src/plugin/lint/lint.ts';
import { messageOf } from '../../src/support/errors.ts';
import { soon } from './eventually.ts';
import { progressive, standIn } from './specs.ts';
import type { Tenant } from './tenant.ts';

const template = standIn('v1');
const deployment = { replicas: 1, template };
export const gate = (fields: object) => ({ deployment, rollout: { gate: { workflowType: 'check', ...fields } } });
const strategy = (fields: object) => ({ deployment: { template, strategy: fields } });
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
export const source = { name: 'input', key: 'json' };

const REFUSED_SPECS: [string, object, RegExp][] = [
  ['days', { deployment, sunset: { deleteDelay: '7d' } }, /spec.sunset.deleteDelay.*write 7d as 168h/],
  [
    'a negative duration',
    { deployment, rollout: { rollbackWindow: '-1h' } },
    /spec.rollout.rollbackWindow.*0s or more/,
  ],
  [
    'a duration beyond Go',
    { deployment, rollout: progressive([5, '9999999999h']) },
    /pauseDuration.*must be a duration/,
  ],
  ['a pause under a second', { deployment, rollout: progressive([5, '500ms']) }, /pauseDuration.*1s or more/],
  ['negative replicas', { deployment: { replicas: -1, template } }, /spec.deployment.replicas.*0 or more/],
  ['negative replicas in the older form', { replicas: -1, template }, /spec.replicas.*0 or more/],
  [
    'a ramp that falls',
    { deployment, rollout: progressive([50, '1m'], [10, '1m']) },
    /steps.*greater than the one before/,
  ],
  [
    'a ramp that repeats',
    { deployment, rollout: progressive([10, '1m'], [10, '1m']) },
    /steps.*greater than the one before/,
  ],
  [
    'Progressive with no steps',
    { deployment, rollout: { strategy: 'Progressive' } },
    /needs at least one entry in steps/,
  ],
  ['no pods', {}, /exactly one of deployment, workerGroups and template/],
  ['two forms at once', { deployment, template }, /exactly one of deployment, workerGroups and template/],
  ['no container', { deployment: { template: { spec: { containers: [] } } } }, /at least one container/],
  [
    'a mistyped container field',
    { deployment: { template: standIn('v1', {}, { imagee: 'x' }) } },
    /unknown field.*imagee/,
  ],
  ['a group named default', { workerGroups: [{ name: 'default', deployment }] }, /default is reserved/],
  ['a roll that cannot move', strategy({ rollingUpdate: { maxUnavailable: 0, maxSurge: '0%' } }), /cannot both be 0/],
  ['a percentage without its sign', strategy({ rollingUpdate: { maxUnavailable: '5' } }), /maxUnavailable.*percentage/],
  ['Recreate with a pace', strategy({ type: 'Recreate', rollingUpdate: {} }), /Recreate takes no rollingUpdate/],
  [
    'a deadline below minReadySeconds',
    { deployment: { template, minReadySeconds: 700 } },
    /greater than minReadySeconds/,
  ],
  ['the same in the older form', { template, minReadySeconds: 700 }, /greater than minReadySeconds/],
  ['a reserved label', { deployment, deploymentLabels: { 'temporal.io/build-id': 'x' } }, /set by the controller/],
  ['a bad label key', { deployment, deploymentLabels: { 'a b': 'x' } }, /must be a label key/],
  ['a bad label value', { deployment, deploymentLabels: { team: 'a b' } }, /must be a label value/],
  [
    'two input sources',
    gate({ inputFrom: { secretKeyRef: source, configMapKeyRef: source } }),
    /exactly one of configMapKeyRef/,
  ],
  [
    'protobuf with no type',
    gate({ encoding: 'binary/protobuf', inputFrom: { secretKeyRef: source } }),
    /needs messageType/,
  ],
  ['a type with no protobuf', gate({ messageType: 'a.B' }), /messageType needs encoding/],
  [
    '21 steps',
    { deployment, rollout: progressive(...upTo(21).map((number): [number] => [number])) },
    /spec.rollout.steps: Too many: 21: must have at most 20 items/,
  ],
  [
    '33 groups',
    { workerGroups: upTo(33).map((number) => ({ name: `g${number}`, deployment })) },
    /spec.workerGroups: Too many: 33: must have at most 32 items/,
  ],
  [
    '11 queries',
    {
      deployment,
      rollout: { analysis: { prometheus: upTo(11).map((n) => ({ name: `q${n}`, query: 'up', min: 1 })) } },
    },
    /spec.rollout.analysis.prometheus: Too many: 11: must have at most 10 items/,
  ],
  [
    'a query of 4,097 characters',
    { deployment, rollout: { analysis: { prometheus: [{ name: 'q', query: 'x'.repeat(4097), min: 1 }] } } },
    /prometheus\[0\].query: Too long: .* 4096/,
  ],
  [
    '65 labels',
    { deployment, deploymentLabels: Object.fromEntries(upTo(65).map((number) => [`l${number}`, ''])) },
    /spec.deploymentLabels: Too many: 65: must have at most 64 items/,
  ],
  ['inline binary input', gate({ encoding: 'binary/plain', input: 'x' }), /reads its bytes from inputFrom/],
];

const NOT_A_SHARE = /maxUnavailable.*a number of pods such as 2, or a percentage from 0% to 100%/;
const NOT_A_SURGE = /maxSurge.*a number of pods such as 2, or a percentage such as 10%/;
const inGroup = (rollingUpdate: object) => ({ workerGroups: [{ name: 'gpu', ...strategy({ rollingUpdate }) }] });

/** Paces of a roll, each with its refusal if it has one. Their rules are written around an older API server's limits. */
const PACES: [object, RegExp?][] = [
  ...[0, 7, '0%', '5%', '05%', '99%', '100%'].map((maxUnavailable): [object] => [{ maxUnavailable }]),
  ...[0, 500, '0%', '250%', '999999999%'].map((maxSurge): [object] => [{ maxSurge }]),
  ...[-1, '', '%', '5', '101%', '-5%', '2.5%', '5 %', 'a%', '٥%', '5%%'].map((maxUnavailable): [object, RegExp] => [
    { maxUnavailable },
    NOT_A_SHARE,
  ]),
  ...[-1, '10', '12345678x%', '1234567890%'].map((maxSurge): [object, RegExp] => [{ maxSurge }, NOT_A_SURGE]),
  [{ maxUnavailable: 0, maxSurge: 1 }],
  [{ maxUnavailable: 0, maxSurge: 0 }, /cannot both be 0/],
  [{ maxUnavailable: '0%', maxSurge: 0 }, /cannot both be 0/],
  [{ maxUnavailable: '0%', maxSurge: '0%' }, /cannot both be 0/],
];

const REFUSED_NAMES: [string, RegExp][] = [
  ['orders.v2', /cannot contain a dot.*use "-" instead/],
  ['a'.repeat(64), /longer than 63 characters/],
];

const hostPort = 'temporal:7233';
const REFUSED_CONNECTIONS: [string, object, RegExp][] = [
  ['a URL', { hostPort: 'https://temporal' }, /spec.hostPort.*must be a host and port/],
  [
    'two credentials',
    { hostPort, mutualTLSSecretRef: { name: 'tls' }, apiKeySecretRef: source },
    /mutualTLSSecretRef.*apiKeySecretRef/,
  ],
];

const scaler = (spec: object, fields: object = {}) => ({
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  spec: { scaleTargetRef: {}, maxReplicas: 3, ...spec },
  ...fields,
});
const backlog = (matchLabels: object) => [
  { type: 'External', external: { metric: { name: 'backlog', selector: { matchLabels } } } },
];
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

/** What the admission policy refuses in a WorkerResourceTemplate. */
const REFUSED_TEMPLATES: [string, object, RegExp][] = [
  ['a kind that is not allowed', CONFIG_MAP, /spec.template: ConfigMap.core is not allowed/],
  ['a name', scaler({}, { metadata: { name: 'mine' } }), /spec.template.metadata: .*remove name/],
  ['a target', scaler({ scaleTargetRef: { name: 'other' } }), /write each scaleTargetRef as \{\}/],
  ['a selector', scaler({ selector: { matchLabels: { app: 'other' } } }), /selector.matchLabels: write it as \{\}/],
  ['a label of ours', scaler({ metrics: backlog({ temporal_worker_build_id: 'v1' }) }), /remove .*worker_build_id/],
  ['no pods', scaler({ minReplicas: 0 }), /spec.template.spec.minReplicas: .*1 or more/],
];

const API_VERSION = 'temporal.io/v1alpha1';
const manifestOf = (kind: string, spec: object) => ({ apiVersion: API_VERSION, kind, metadata: { name: 'a' }, spec });
const templateOf = (template: object) =>
  manifestOf('WorkerResourceTemplate', { workerDeploymentRef: { name: 'orders' }, template });

function lintErrors(manifest: object): string {
  const { findings } = lintSources([{ file: 'manifest.json', text: JSON.stringify(manifest) }]);
  const errors = findings.filter(({ severity }) => severity === 'error');
  return errors.map(({ field, message }) => `${field}: ${message}`).join('\n');
}

/**
 * What the CRDs and the admission policy admit and refuse. Every Kubernetes version must pass these same tests. The
 * tenant's cluster needs both installed, and the policy must allow HorizontalPodAutoscalers.
 */
export function describeAdmission(tenant: () => Tenant) {
  /** The API server's refusal, or the empty string. */
  const refusalOf = (manifest: { kind: string }) => {
    const kind = resource(API_VERSION, manifest.kind, `${manifest.kind.toLowerCase()}s`);
    const { world, namespace } = tenant();
    return world.sandbox.kube.create(kind, { namespace, dryRun: 'All' }, manifest).then(() => '', messageOf);
  };
  const worker = (spec: object, name = 'unstored') => ({ ...tenant().manifest(spec), metadata: { name } });

  describe('the API server refuses', () => {
    test.for(REFUSED_SPECS)('%s', async ([, spec, message]) => {
      expect(await refusalOf(worker(spec))).toMatch(message);
      expect(lintErrors(worker(spec))).not.toBe('');
    });

    test.for(REFUSED_NAMES)('the name %s', async ([name, message]) => {
      expect(await refusalOf(worker({ deployment }, name))).toMatch(message);
    });

    test.for(REFUSED_CONNECTIONS)('a Connection with %s', async ([, spec, message]) => {
      expect(await refusalOf(manifestOf('Connection', spec))).toMatch(message);
    });
  });

  test.for(PACES)('the API server, lint and the controller agree on the pace %j', async ([rollingUpdate, refusal]) => {
    for (const manifest of [worker(strategy({ rollingUpdate })), worker(inGroup(rollingUpdate))]) {
      const issues = workerDeploymentSpec.safeParse(manifest.spec).error?.issues ?? [];
      const controller = issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('\n');
      for (const verdict of [await refusalOf(manifest), lintErrors(manifest), controller])
        expect(verdict).toMatch(refusal ?? /^$/);
    }
  });

  describe('the admission policy', () => {
    // The API server takes a new policy up a moment after it is stored.
    beforeAll(() => soon(() => refusalOf(templateOf(CONFIG_MAP))).toMatch(/is not allowed/));

    test('admits an autoscaler', async () => {
      expect(await refusalOf(templateOf(scaler({ minReplicas: 1, metrics: backlog({}) })))).toBe('');
    });

    test.for(REFUSED_TEMPLATES)('refuses a template with %s', async ([, content, message]) => {
      expect(await refusalOf(templateOf(content))).toMatch(message);
    });
  });
}
