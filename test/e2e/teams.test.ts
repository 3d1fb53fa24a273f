import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Webhook } from 'standardwebhooks';
import { beforeAll, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { admissionPolicy } from '../../src/api/admission-policy.ts';
import { secrets } from '../../src/kube/resources.ts';
import { rolloutCommands } from '../../src/model/resources.ts';
import { toTimestamp } from '../../src/support/time.ts';
import { makeOperator } from '../support/chart.ts';
import { failed, succeeded, useCommandLine } from '../support/command-line.ts';
import { eventually, soon } from '../support/eventually.ts';
import { HttpReceiver } from '../support/receiver.ts';
import { conditionOf, progressive, realWorker, standIn } from '../support/specs.ts';
import { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

const SIGNING_SECRET = `whsec_${btoa('a key that is 32 bytes in length')}`;
const DESTINATIONS = [
  { name: 'hook', type: 'webhook', secret: 'hook' },
  { name: 'slack', type: 'slack', secret: 'slack' },
  { name: 'teams', type: 'teams', secret: 'teams', notifications: ['aborted'] },
  { name: 'hangs', type: 'slack', secret: 'hangs' },
  { name: 'moved', type: 'slack', secret: 'moved', namespaces: ['samples'] },
];
const PATIENT = '--timeout=2m';
const HELD = { rollout: progressive([10], [50]) };

const receiver = new HttpReceiver();
const world = useWorld({
  manifests: [
    ...admissionPolicy({ allowed: [], stripMetricPrefix: false }),
    ...parseAllDocuments(readFileSync('examples/require-analysis.yaml', 'utf8')).map((document) => document.toJS()),
  ],
  controllerFlags: [
    '--cluster-name=eu',
    ...DESTINATIONS.map((one) => `--notification-destination=${JSON.stringify(one)}`),
  ],
});
const { start, begin, run } = useCommandLine(world);

beforeAll(async () => {
  await receiver.start();
  world.onStop(() => receiver.stop());
  for (const { name } of DESTINATIONS) {
    // With the line break that `echo` and editors leave.
    const stringData = { url: `${receiver.urlOf(`/${name}`)}\n`, signingSecret: `${SIGNING_SECRET}\n` };
    await world.sandbox.kube.create(secrets, { namespace: 'default' }, { metadata: { name }, stringData });
  }
});

async function midRamp(tenant: Tenant) {
  const v1 = await tenant.ship(standIn('v1'), HELD);
  const v2 = await tenant.edit(standIn('v2'));
  await tenant.untilPhase('Paused');
  return { v1, v2 };
}

const subscribe = (tenant: Tenant, names: string) =>
  tenant.kubectl('annotate', 'namespace', tenant.namespace, `shiftboss/notify=${names}`, '--overwrite');

describe.concurrent('a team', () => {
  test('has an operator who can abort, cannot edit, cannot forge a name, and is named in the history', async () => {
    const tenant = await world.tenant('on-call');
    const [{ v1, v2 }] = await Promise.all([midRamp(tenant), makeOperator(world.sandbox, 'on-call', 'night-shift')]);
    const AS = '--as=night-shift';
    for (const patch of ['{"spec":{"deployment":{"replicas":5}}}', '{"metadata":{"annotations":{"a":"b"}}}'])
      await expect(tenant.kubectl('patch', 'wd/orders', '--type=merge', '-p', patch, AS)).rejects.toThrow(/Forbidden/);

    const { uid } = (await tenant.object()).metadata;
    const expiresAt = toTimestamp(Date.now() + 60_000);
    const spec = { verb: 'abort', workerDeployment: 'orders', uid, buildID: v2, expiresAt, requestedBy: 'the-boss' };
    const forged = { apiVersion: 'shiftboss.dev/v1alpha1', kind: 'RolloutCommand', metadata: { name: 'forged' }, spec };
    await expect(tenant.apply(forged, AS)).rejects.toThrow('must be your own user name, which is night-shift');

    expect(await run(tenant, 'abort', 'orders', AS, '--reason=checkout errors', PATIENT)).toMatchObject(
      succeeded('aborted'),
    );
    await tenant.untilPhase('Degraded', /night-shift aborted it \("checkout errors"\)/);
    expect(await run(tenant, 'workflows', 'orders', '--build=current', AS, PATIENT)).toMatchObject({ code: 0 });
    expect((await tenant.object()).status.lastCommand).toMatchObject({ verb: 'abort', verified: true });
    expect((await run(tenant, 'list', AS)).out).toContain('target:aborted');

    await tenant.ship(standIn('v3'), { rollout: {} });
    const history = await run(tenant, 'history', 'orders', AS);
    expect(history.out).toMatch(new RegExp(`${v2} +\\w+,aborted`));
    expect(history.out).toMatch(/evidence +night-shift aborted it.*\n.*abort by night-shift: "checkout errors"/);
    const goals = await start(['shiftboss', '__complete', '--', 'undo', 'orders', '-n', 'on-call', '--to-build', ''])
      .done;
    expect([goals.out.includes(v1), goals.out.includes(v2)]).toEqual([true, false]);
    expect(await run(tenant, 'move', 'orders', '--from', v1, '--to', v2, '--dry-run', AS, PATIENT)).toMatchObject({
      err: expect.stringContaining(`Warning: build ${v2} was aborted`),
    });
    // `script` gives the command a terminal.
    const line = `shiftboss rollback orders -n on-call --to-build ${v2} ${AS}`;
    const asked = await start(['script', '-qec', line, '/dev/null'], { input: 'n\n' }).done;
    expect(asked).toMatchObject({ code: 1, out: expect.stringMatching(/all the same\? \[y\/N\].*nothing was sent/s) });
    expect(await run(tenant, 'rollback', 'orders', AS, PATIENT)).toMatchObject(succeeded(`goes to build ${v1}`));
  });

  test('lists, pauses, resumes and freezes its fleet', async () => {
    const orders = await world.tenant('fleet');
    const [billing, quiet] = [new Tenant(world, 'fleet', 'billing'), new Tenant(world, 'fleet', 'a-quiet-one')];
    const [{ v1 }] = await Promise.all([midRamp(orders), midRamp(billing), quiet.ship(standIn('v1'))]);
    await orders.kubectl('label', 'wd', '--all', 'team=fleet');
    const watching = begin(orders, 'list', '-w', '--attention');
    await watching.says('a-quiet-one');
    expect(watching.result.out).toMatch(/NEEDS.*\nbilling .*waiting.*\norders .*waiting.*\na-quiet-one /);
    expect((await run(orders, 'list', '--attention=only', '-oname')).out).not.toContain('quiet');

    const everywhere = (verb: string) => start(['shiftboss', verb, '-A', '-l', 'team=fleet', PATIENT]).done;
    expect(await everywhere('pause')).toMatchObject(succeeded('2 paused, 0 failed, 1 with no rollout to pause'));
    await watching.says('paused until `shiftboss resume`');
    expect(await everywhere('resume')).toMatchObject(succeeded('2 resumed, 0 failed, 1 not paused by command'));
    expect(await run(orders, 'pause', 'orders', '--all')).toMatchObject(failed('either a name'));

    expect(await run(orders, 'freeze', '--reason=sale', PATIENT)).toMatchObject(succeeded('namespace fleet is frozen'));
    const later = await quiet.edit(standIn('v2'));
    await quiet.untilPhase('Paused', /froze the namespace \("sale"\).* is ready/);
    expect(await run(orders, 'promote', 'orders', PATIENT)).toMatchObject(failed('use thaw first'));
    expect(await run(orders, 'abort', 'orders', PATIENT)).toMatchObject({ code: 0 });
    await soon(() => orders.routing()).toMatchObject({ current: v1, ramping: undefined });
    expect((await quiet.routing())?.current).not.toBe(later);
    expect(await run(orders, 'thaw', PATIENT)).toMatchObject(succeeded('thawed'));
    await soon(() => quiet.routing()).toMatchObject({ current: later });
    watching.child.kill('SIGINT');
    expect(await watching.done).toMatchObject({ code: 0, err: '' });
    await Promise.all([billing.abandon(), quiet.abandon()]);
  });

  test('hears of a bad build with its evidence, and a workflow ID pings nobody', async () => {
    const tenant = await world.tenant('pings');
    const analysis = { interval: '1s', failureLimit: 0, workflows: { minSample: 1 } };
    await tenant.ship(standIn('v1'), { rollout: { ...progressive([50, '1h']), analysis } });
    await tenant.patch({ metadata: { annotations: { 'shiftboss/notify': 'hangs, slack, teams' } } });
    await tenant.edit(realWorker('v2', { FAIL_ORDERS_PERCENT: '100', TEMPORAL_TASK_QUEUE: tenant.queue }));
    await tenant.untilRamp(50);
    await eventually('the abort', async () => {
      const order = () =>
        tenant.start('placeOrder', undefined, tenant.queue, { workflowId: `<!channel> ${randomUUID()}` });
      await Promise.all(Array.from({ length: 5 }, order));
      return (await tenant.object()).status.rollout.aborted;
    });

    const told = (path: string) => receiver.at(path).find(({ body }) => body.includes('pings/orders: rollout aborted'));
    const [slack, teams] = await eventually(
      'both',
      () => told('/slack') && told('/teams') && [told('/slack')!, told('/teams')!],
    );
    expect(slack!.body).toMatch(/placeOrder fails.*&lt;!channel&gt;/);
    expect(slack!.body).not.toMatch(/[<>]|"type":"mrkdwn"/);
    const { body } = JSON.parse(teams!.body).attachments[0].content;
    expect(body[1]).toEqual({
      type: 'RichTextBlock',
      inlines: [{ type: 'TextRun', text: expect.stringContaining('<!channel>') }],
    });
    expect(receiver.at('/teams').filter((request) => request.body.includes('pings/'))).toHaveLength(1);
  });

  test('tries its destinations, and learns nothing of their addresses', async () => {
    const tenant = await world.tenant('samples');
    expect(await run(tenant, 'notify', 'test', PATIENT)).toMatchObject(failed('has the annotation shiftboss/notify'));
    await subscribe(tenant, 'slack,moved,nonsense');
    const { code, err } = await run(tenant, 'notify', 'test', PATIENT);
    expect([code, err]).toEqual([
      1,
      expect.stringMatching(/slack has taken the sample; .*HTTP 307.*no destination "nonsense"/),
    ]);
    expect(err).not.toMatch(/127\.0\.0\.1|page of its own/);
    expect(receiver.at('/elsewhere')).toEqual([]);
    expect(await start(['shiftboss', '-n', 'samples', 'notify', 'test', 'teams', PATIENT]).done).toMatchObject({
      code: 0,
    });
    expect(await start(['shiftboss', 'notify', 'test', 'moved', PATIENT]).done).toMatchObject(
      failed('no destination "moved"'),
    );
  });

  test('must have an analysis in a labelled namespace, and an older object there is still looked after', async () => {
    const tenant = await world.tenant('strict');
    await tenant.ship(standIn('v1'));
    await tenant.kubectl('label', 'namespace', 'strict', 'shiftboss/require-analysis=true');
    const verdictOn = (rollout: object) =>
      tenant.apply(tenant.manifest({ deployment: { template: standIn('v2') }, rollout }), '--dry-run=server').then(
        () => 'allowed',
        (error) => error.message,
      );
    const analysis = { workflows: {} };
    await soon(() => verdictOn({})).toMatch(/requires spec.rollout.analysis/);
    expect(await verdictOn({ analysis })).toMatch(/an analysis that runs/);
    expect(await verdictOn({ analysis: { ...analysis, watchFor: '5m' } })).toBe('allowed');
    expect(await verdictOn({ ...HELD.rollout, analysis })).toBe('allowed');
    expect(await tenant.command('restart', { at: toTimestamp(Date.now()) })).toMatchObject({ accepted: true });
  });
});

test("one rollout is told in order and signed, across the receiver's outage and a restart of the controller", async () => {
  const tenant = await world.tenant('ordered');
  await tenant.ship(standIn('v1'), HELD);
  await tenant.until('an empty outbox', (status) => !status.notifications);
  await subscribe(tenant, 'hook');
  const v2 = await tenant.edit(standIn('v2'));
  await eventually('the first two', () => receiver.at('/hook').length === 2);

  await receiver.stop();
  await tenant.command('promote');
  await tenant.untilRamp(50);
  await tenant.untilPhase('Paused');
  const failing = await tenant.until('the complaint', (status) => conditionOf(status, 'NotificationsDelivered'));
  expect(conditionOf(failing, 'NotificationsDelivered').message).toMatch(
    /hook fails: it does not answer: ECONNREFUSED$/,
  );
  await world.killController();

  // A command that nobody answers is withdrawn, and one that waits runs when the controller is back.
  expect(await run(tenant, 'abort', 'orders', '--timeout=3s')).toMatchObject(failed('withdrawn and cannot run later'));
  const promoting = begin(tenant, 'promote', 'orders', PATIENT);
  await soon(
    async () => (await world.sandbox.kube.list(rolloutCommands, { namespace: 'ordered' })).items,
  ).toMatchObject([{ spec: { verb: 'promote' } }]);
  await world.startController();
  expect(await promoting.done).toMatchObject({ code: 0 });
  await tenant.untilPhase('Running');
  await receiver.start();
  await tenant.until(
    'an empty outbox',
    (status) => !status.notifications && !conditionOf(status, 'NotificationsDelivered'),
  );

  const events: any[] = receiver
    .at('/hook')
    .map(({ body, headers }) => new Webhook(SIGNING_SECRET).verify(body, headers as any));
  expect(events.map(({ type, data }) => `${type} ${data.percentage}`)).toEqual([
    'dev.shiftboss.started 0',
    'dev.shiftboss.waiting 10',
    'dev.shiftboss.waiting 50',
    'dev.shiftboss.promoted 100',
  ]);
  expect(events[2]).toMatchObject({
    specversion: '1.0',
    id: failing.notifications[0].id,
    source: '/clusters/eu/apis/temporal.io/v1alpha1/namespaces/ordered/workerdeployments/orders',
    subject: v2,
  });
  expect(JSON.stringify(world.controllerLog())).not.toContain(receiver.urlOf(''));
});
