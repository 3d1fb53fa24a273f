import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readSpec } from '../../../src/api/desired.ts';
import { resourceTemplateSpec } from '../../../src/api/resource-template.ts';
import { attachmentOf } from '../../../src/plan/core/attachments.ts';
import { workerTemplate } from '../../../src/render/pod-template.ts';
import { readRevision, renderRevision } from '../../../src/render/revision.ts';
import { isDeeperThan, mapsWithin } from '../../../src/support/json.ts';

const nested = (levels: number, core = '1') => JSON.parse(`${'{"a":'.repeat(levels)}${core}${'}'.repeat(levels)}`);
const text = (kib: number) => 'x'.repeat(kib * 1024);
const pod = (spec: object = {}, containers = 1) => ({
  spec: { containers: Array.from({ length: containers }, (_, index) => ({ name: `c${index}` })), ...spec },
});
const groups = (count: number, template: object) => ({
  workerGroups: Array.from({ length: count }, (_, index) => ({ name: `g${index}`, deployment: { template } })),
});
const gate = (input: unknown) => ({ workflowType: 'check', input });
const steps = (count: number, input: unknown) => ({
  steps: Array.from({ length: count }, (_, index) => ({ rampPercentage: index + 1, gate: gate(input) })),
});
const withRollout = (rollout: object) => ({ template: pod(), rollout });
const owner: any = { namespace: 'n'.repeat(63), name: 'o'.repeat(63), uid: 'uid' };

function problemOf(spec: object) {
  const workerOptions = { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' };
  return readSpec({ metadata: owner, spec: { workerOptions, ...spec } } as any).problem;
}

test.for<[string, (amount: number) => object, number, RegExp]>([
  [
    'bytes of gate input',
    (bytes) => withRollout({ gate: gate('x'.repeat(bytes - 2)) }),
    65_536,
    /^spec.rollout.gate.input: is 65 KiB as JSON, and the limit is 64 KiB; .* use inputFrom$/,
  ],
  [
    "levels of a step's gate input",
    (levels) => withRollout(steps(1, nested(levels))),
    64,
    /^spec.rollout.steps\[0\].gate.input: is nested more than 64 levels deep; flatten it$/,
  ],
  [
    'KiB of a pod template',
    (kib) => ({ deployment: { template: pod({ hostname: text(kib) }) } }),
    509,
    /^spec.deployment.template: .* 513 KiB as JSON, and the limit is 512 KiB; move large values/,
  ],
  ['containers', (count) => ({ template: pod({}, count) }), 254, /^spec.template: .* use fewer containers$/],
  ['large groups', (count) => groups(count, pod({ hostname: text(100) })), 5, /^spec.workerGroups: .* 512 KiB/],
  [
    'levels of a pod template',
    (levels) => groups(1, pod({ later: nested(levels - 2) })),
    64,
    /^spec.workerGroups\[0\].deployment.template: is nested/,
  ],
  [
    'levels of a selector',
    (levels) => ({ deployment: { template: pod(), selector: nested(levels) } }),
    64,
    /^spec.deployment.selector: is nested/,
  ],
  ['large inputs', (count) => withRollout(steps(count, text(60))), 17, /^spec: .* the limit is 1024 KiB; move gate/],
])('a spec may have only so many %s', ([, spec, most, refusal]) => {
  expect(problemOf(spec(most))).toBeUndefined();
  expect(problemOf(spec(most + 1))).toMatch(refusal);
});

test('nesting far beyond the stack is refused like any other', () => {
  const deep = nested(50_000);
  expect(problemOf(withRollout({ gate: gate(deep) }))).toMatch(/input: is nested/);
  expect(problemOf({ template: pod({ later: deep }) })).toMatch(/template: is nested/);
});

test('a resource template is bounded too, and its WorkerDeployment can still tell what it is', () => {
  const spec = (content: object) => ({
    workerDeploymentRef: { name: 'orders' },
    template: { apiVersion: 'v1', kind: 'ConfigMap', spec: content },
  });
  const issues = (content: object) => resourceTemplateSpec.safeParse(spec(content)).error?.issues;
  expect([issues({ value: text(255) }), issues(nested(63))]).toEqual([undefined, undefined]);
  expect(issues({ value: text(256) })).toMatchObject([
    { path: ['template'], message: expect.stringContaining('limit is 256 KiB') },
  ]);
  expect(issues(nested(64))?.[0].message).toMatch(/nested more than 64 levels/);
  const deep = spec(nested(50_000, '{"scaleTargetRef":{}}'));
  expect(attachmentOf({ metadata: owner, spec: deep }).autoscaler).toBe(true);
});

test('a build with all the containers that it may have fits etcd twice over, with the longest of everything injected', () => {
  const endpoint = { hostPort: `${'h'.repeat(507)}:7233`, namespace: 'n'.repeat(255) };
  const secret = { name: 's'.repeat(63) };
  const security = { mutualTLSSecretRef: secret, tls: { serverName: 's'.repeat(253), caCertSecretRef: secret } };
  const slot = { owner, buildID: 'b'.repeat(63), group: 'default' };
  const templates = new Map([['default', workerTemplate(slot, pod({}, 254), endpoint, security)]]);
  expect(JSON.stringify(renderRevision(owner, slot.buildID, templates, 1)).length).toBeLessThan(0.75 * 2 ** 20);
});

test('a saved build can be read back whatever the limits', () => {
  const templates = new Map([['default', pod({ hostname: text(600), later: nested(100) })]]);
  expect(readRevision(renderRevision(owner, 'v1', templates, 1))).toEqual(templates);
});

test('the walks over JSON agree with their recursive definitions', () => {
  const children = (value: any): unknown[] => (typeof value === 'object' && value ? Object.values(value) : []);
  const depth = (value: unknown): number =>
    typeof value === 'object' && value ? 1 + Math.max(0, ...children(value).map(depth)) : 0;
  const maps = (value: any): unknown[] => [
    ...(depth(value) > 0 && !Array.isArray(value) ? [value] : []),
    ...children(value).flatMap(maps),
  ];
  const property = fc.property(fc.jsonValue({ maxDepth: 6 }), fc.nat(4), (value, most) => {
    expect(isDeeperThan(value, most)).toBe(depth(value) > most);
    expect(new Set(mapsWithin(value))).toEqual(new Set(maps(value)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
