import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { compileRule } from '../../../src/plugin/lint/cel.ts';
import { decode } from '../../../src/plugin/lint/files.ts';
import { describeFinding } from '../../../src/plugin/lint/finding.ts';
import { KINDS } from '../../../src/plugin/lint/kinds.ts';
import { lintSources } from '../../../src/plugin/lint/lint.ts';

const GOOD = `apiVersion: temporal.io/v1alpha1
kind: WorkerDeployment
metadata:
  name: orders
spec:
  workerOptions: {connectionRef: {name: temporal}, temporalNamespace: default}
  sunset: {minVersionsToKeep: 10}
  deployment:
    replicas: 3
    template:
      spec:
        containers:
          - name: worker
            image: orders:v1
`;
const TYPO = GOOD.replace('image:', 'imgae:');
const CONTAINER = 'spec.deployment.template.spec.containers[0]';

const lint = (...texts: string[]) => lintSources(texts.map((text, index) => ({ file: `${index}.yaml`, text })));
const brief = (...texts: string[]) =>
  lint(...texts).findings.map(({ line, severity, field, message }) => `${line} ${severity} ${field ?? ''}: ${message}`);
const startingWith = (...starts: string[]) =>
  starts.map((start) => expect.stringMatching(new RegExp(`^${start.replace(/[.[\]?]/g, '\\$&')}`)));

test('a finding has the file, line, column, object and field', () => {
  expect(lint(GOOD)).toEqual({ checked: 1, findings: [] });
  expect(lint(TYPO).findings.map(describeFinding)).toEqual([
    `0.yaml:14:13: error: WorkerDeployment/orders: ${CONTAINER}.imgae: unknown field; remove it, or check its indentation`,
  ]);
});

test.each([
  [GOOD.replace('replicas', 'replica'), '9 error spec.deployment.replica: unknown field; did you mean replicas?'],
  [GOOD.replace('3', '"3"'), '9 error spec.deployment.replicas: must be a whole number, not "3"; remove the quotes'],
  [GOOD.replace('3', '-1'), '9 error spec.deployment.replicas: must be 0 or more'],
  [GOOD.replace(', temporalNamespace: default', ''), '6 error spec.workerOptions.temporalNamespace: is required'],
  [GOOD.replace('name: orders', 'name: Orders'), '4 error metadata.name: must be lower-case letters'],
  [GOOD.replace('name: orders', 'name: a.b'), '1 error : the name cannot contain a dot'],
  [
    `${GOOD}            env: [{name: A, value: no}]`,
    `15 error ${CONTAINER}.env[0].value: must be a string, not false; put it in quotes`,
  ],
  [`${GOOD}  constructor: 1`, '15 error spec.constructor: unknown field'],
  [`${GOOD}  rollout: {rollbackWindow: 7d}`, '15 error spec.rollout.rollbackWindow: must be a duration'],
  [
    `${GOOD}  rollout: {strategy: Canary}`,
    '15 error spec.rollout.strategy: must be one of Manual, AllAtOnce, Progressive',
  ],
  [
    `${GOOD}  deploymentLabels: {temporal.io/build-id: x}`,
    '15 error spec.deploymentLabels: temporal.io/deployment-name, ',
  ],
  [
    `${GOOD}  rollout: {gate: {workflowType: W, input: 1, inputFrom: {secretKeyRef: {key: k}}}}`,
    '15 error spec.rollout.gate: set input or inputFrom, not both',
  ],
  [GOOD.replace('v1alpha1', 'v1'), '1 error apiVersion: must be temporal.io/v1alpha1'],
  [GOOD.replace('WorkerDeployment', 'WorkerDeploymnet'), '2 error kind: unknown kind; did you mean WorkerDeployment?'],
  [`${GOOD}  sunset: {}`, '15 error : Map keys must be unique'],
  [GOOD.replace('  name: orders', '\tname: orders'), '4 error : Tabs are not allowed'],
  ['chart not found', '1 error : this is not a Kubernetes object'],
  [GOOD.replace(':v1\n', ':latest\n'), `14 warning ${CONTAINER}.image: :latest can change`],
  [GOOD.replace('orders:v1', 'host:5000/orders'), `14 warning ${CONTAINER}.image: an image with no tag`],
  [GOOD.replace('minVersionsToKeep: 10', ''), '7 warning spec.sunset.minVersionsToKeep: not set'],
  [
    `${GOOD}  rollout: {steps: [{rampPercentage: 5}]}`,
    '15 warning spec.rollout.steps: apply only to strategy Progressive',
  ],
])('case %#: one finding', (text, start) => {
  expect(brief(text)).toEqual(startingWith(start));
});

describe('a WorkerResourceTemplate', () => {
  const scaler = `apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata: {name: hpa}
spec:
  workerDeploymentRef: {name: orders}
  template:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec:
      scaleTargetRef: {}
      minReplicas: 1
`;

  test('that scales warns of replicas, also from another file', () => {
    expect(brief(GOOD, scaler)).toEqual(startingWith('9 warning spec.deployment.replicas: WorkerResourceTemplate hpa'));
  });

  test.each([
    [GOOD.replace('    replicas: 3\n', ''), scaler],
    [GOOD, scaler.replace('name: orders', 'name: other')],
    [GOOD, `${scaler}  workerGroups: [gpu]`],
    [GOOD, scaler.replace('scaleTargetRef', 'selector')],
    [
      GOOD.replace('name: orders', 'name: orders\n  namespace: a'),
      scaler.replace('name: hpa', 'name: hpa, namespace: b'),
    ],
  ])('that does not contest replicas is fine, case %#', (...texts) => {
    expect(lint(...texts)).toEqual({ checked: 2, findings: [] });
  });

  test("is held to the admission policy's rules", () => {
    expect(brief(scaler.replace('minReplicas: 1', 'minReplicas: 0'))).toEqual(
      startingWith('11 error spec.template.spec.minReplicas: a build with no pods'),
    );
  });
});

test('every rule of every CRD can be run', () => {
  const rules: any[] = [];
  JSON.stringify(KINDS, (key, value) => (key === 'x-kubernetes-validations' ? void rules.push(...value) : value));
  expect(rules.length).toBeGreaterThan(50);
  const samples = [new Map(), [], '1s', 1n];
  // Lint lets a rule pass that it cannot evaluate, so one that uses an unknown function must be caught here.
  const runs = (rule: any) =>
    [...samples, new Map([['metadata', new Map([['name', 'a']])]]), new Map([['operator', 'In']])].some((self) => {
      try {
        const program = compileRule(rule);
        return !program || typeof program(self) === 'boolean';
      } catch {
        return false;
      }
    });
  expect(rules.filter((rule) => !runs(rule))).toEqual([]);
});

test('the examples have no errors', () => {
  const files = readdirSync('examples', { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.yaml'));
  const { checked, findings } = lintSources(
    files.map((file) => ({ file, text: readFileSync(`examples/${file}`, 'utf8') })),
  );
  expect(checked).toBeGreaterThan(0);
  expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
});

describe('manifests as people save them', () => {
  const foreign = 'apiVersion: example.com/v1\nkind: Connection\nspec: {anything: 1}\n';
  const indented = TYPO.trimEnd().replaceAll('\n', '\n    ');
  const json = JSON.stringify(parse(TYPO), undefined, '\t');

  test.each<[string, Buffer | string, number]>([
    ['among other documents', `---\n# nothing\n---\n${foreign}---\n${TYPO}---\n`, 21],
    ['in a List', `apiVersion: v1\nkind: List\nitems:\n  - ${indented}`, 17],
    ['as JSON', json, json.split('\n').findIndex((line) => line.includes('imgae')) + 1],
    ['with CRLF', TYPO.replaceAll('\n', '\r\n'), 14],
    ['with a byte-order mark', `\ufeff${TYPO}`, 14],
    ['as UTF-16', Buffer.from(`\ufeff${TYPO}`, 'utf16le'), 14],
    [
      'through an anchor',
      `${GOOD.replace('  name: orders', '  name: orders\n  annotations: &shared\n    imgae: x')}            <<: *shared`,
      6,
    ],
  ])('%s', (_, content, line) => {
    expect(brief(decode(Buffer.from(content)))).toEqual(
      startingWith(`${line} error ${CONTAINER}.imgae: unknown field`),
    );
  });

  test('with dates, dots and octal modes read as kubectl reads them', () => {
    const text = `${GOOD}            args: [2030-01-01, 12:30, ., e5]\n        volumes: [{name: v, secret: {defaultMode: 0644}}]`;
    expect(lint(text)).toEqual({ checked: 1, findings: [] });
  });

  test('as the API server returned them', () => {
    const saved = `${GOOD.replace('metadata:', 'metadata:\n  uid: u\n  creationTimestamp: null')}  rollout:\nstatus: {later: 1}`;
    expect(lint(saved)).toEqual({ checked: 1, findings: [] });
  });

  test('but not in another encoding', () => {
    expect(() => decode(Buffer.from('# café au lait', 'latin1'))).toThrow('save it as UTF-8');
  });

  test('and not with aliases that multiply or loop', () => {
    const levels = Array.from(
      { length: 12 },
      (_, level) => `a${level + 1}: &a${level + 1} [${Array(9).fill(`*a${level}`).join()}]`,
    );
    expect(brief(['a0: &a0 x', ...levels].join('\n'))).toEqual([expect.stringMatching(/error.*alias/)]);
    expect(brief('a: &a [*a]')).toEqual([expect.stringMatching(/error.*alias/)]);
    expect(brief(`a: &a ${'x'.repeat(100_000)}\nb: [${Array(50).fill('*a').join()}]`)).toEqual([
      expect.stringContaining('3 MiB'),
    ]);
  });
});

test('a patch that cannot work and autoscaling beside an autoscaler are warned of', () => {
  const overriding = (patch: string) => `${GOOD}  versionOverrides: [{buildID: v0, patch: ${patch}}]\n`;
  expect(brief(overriding('{spec: {containers: [{name: worker, image: fix}]}}'))).toEqual([]);
  expect([
    ...brief(overriding('{containers: []}')),
    ...brief(overriding('{spec: {containers: [{image: fix}]}}')),
  ]).toEqual([
    expect.stringMatching(
      /warning spec.versionOverrides\[0\].patch: will be refused: a pod template has no field containers/,
    ),
    expect.stringMatching(/each entry needs a name/),
  ]);

  const scaled = `${GOOD.replace('    replicas: 3\n', '')}  autoscaling: {maxReplicas: 5}\n`;
  const hpa = {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    spec: { scaleTargetRef: {}, maxReplicas: 5 },
  };
  const spec = { workerDeploymentRef: { name: 'orders' }, template: hpa };
  const template = {
    apiVersion: 'temporal.io/v1alpha1',
    kind: 'WorkerResourceTemplate',
    metadata: { name: 'hpa' },
    spec,
  };
  expect(brief(scaled)).toEqual([]);
  expect(brief(scaled, JSON.stringify(template))).toEqual([
    expect.stringMatching(/warning spec.autoscaling: .* stands down/),
  ]);
});

test('a step or a watch that is too short to judge by is warned of, and the example has no warning', () => {
  const steps =
    '[{rampPercentage: 5, pauseDuration: 30s}, {rampPercentage: 9, pauseDuration: 90s}, {rampPercentage: 50}]';
  const rollout = `  rollout: {strategy: Progressive, steps: ${steps}, analysis: {workflows: {}, watchFor: 1m}}\n`;
  expect(brief(GOOD + rollout)).toEqual([
    expect.stringMatching(/warning spec.rollout.steps\[0\].pauseDuration: 30s is too short.*at least 1m30s/),
    expect.stringContaining('warning spec.rollout.analysis.watchFor'),
  ]);
  expect(brief(readFileSync('examples/orders.yaml', 'utf8'))).toEqual([]);
});
