import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { clusterConnections, connections } from '../../src/model/resources.ts';
import { requestToken } from '../../src/sandbox/resources.ts';
import { authority, issue, tlsSecretData } from '../support/certificates.ts';
import { eventually } from '../support/eventually.ts';
import { mountVolume } from '../support/mounted-volume.ts';
import { clientCA, SERVER_NAME, secureFrontend, serverCA } from '../support/secure-frontend.ts';
import { conditionOf, oldVersion, realWorker, standIn } from '../support/specs.ts';
import type { Tenant } from '../support/tenant.ts';
import { useWorld } from '../support/use-world.ts';

/** Stands for the file system of the controller's pod. */
const mounts = mkdtempSync(join(tmpdir(), 'mounts-'));
afterAll(() => rmSync(mounts, { recursive: true }));
const world = useWorld({ controllerFlags: [`--service-account-token-path=${mounts}/projected/token`] });
const API_KEY = { apiKeySecretRef: { name: 'temporal', key: 'key' } };

const putSecret = (tenant: Tenant, name: string, stringData: object) =>
  tenant.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });

async function tenantWith(namespace: string, secrets: Record<string, object>, connection: object | false) {
  const tenant = await world.tenant(namespace, false);
  for (const [name, data] of Object.entries({ ca: { 'ca.crt': serverCA.cert }, ...secrets }))
    await putSecret(tenant, name, data);
  if (connection) await tenant.connect(connection);
  return tenant;
}

/** A stand-in speaks no TLS, so it gets an address of its own, which the controller leaves alone. */
const directStandIn = (tag: string) => standIn(tag, { TEMPORAL_ADDRESS: world.sandbox.temporalAddress });
const worker = (tenant: Tenant, tag: string) => realWorker(tag, { TEMPORAL_TASK_QUEUE: tenant.queue });
const podSpecOf = async (tenant: Tenant, buildID: string) => (await tenant.deployment(buildID)).spec.template.spec;
const connectionOf = ({ namespace }: Tenant, name = 'temporal') =>
  world.sandbox.kube.get(connections, { namespace, name });

function untilConnection(tenant: Tenant, reason: string) {
  return eventually(`the Connection to say ${reason}`, async () => {
    const { metadata, status } = (await connectionOf(tenant))!;
    const ready = conditionOf(status, 'Ready');
    return ready.reason === reason && ready.observedGeneration === metadata.generation && ready;
  });
}

/** Applies a ClusterConnection. Resolves to the fields by which a WorkerDeployment uses it. */
async function share(name: string, spec: object) {
  const manifest = { apiVersion: 'temporal.io/v1alpha1', kind: 'ClusterConnection', metadata: { name }, spec };
  await world.sandbox.kubectl(['apply', '--filename=-'], { input: JSON.stringify(manifest) });
  const objectRef = { apiGroup: 'temporal.io', kind: 'ClusterConnection', name };
  return { workerOptions: { connectionRef: { objectRef } } };
}

function untilShared(name: string, reason: string) {
  return eventually(`ClusterConnection ${name} to say ${reason}`, async () => {
    const ready = conditionOf((await world.sandbox.kube.get(clusterConnections, { name }))?.status, 'Ready');
    return ready?.reason === reason && ready;
  });
}

async function everythingTold(tenant: Tenant) {
  return JSON.stringify([tenant.statuses(), await tenant.events(), await connectionOf(tenant), world.controllerLog()]);
}

describe.concurrent('a Connection', () => {
  test('gives two namespaces with one Secret name each their own key, and follows a rotation with no write', async () => {
    const keys = new Set(['key-of-north', 'key-of-south', 'key-rotated']);
    const frontend = await secureFrontend(world, keys);
    const north = await tenantWith('north', { temporal: { key: 'key-of-north\n' } }, false);
    const south = await tenantWith('south', { temporal: { key: 'key-of-south' } }, false);
    const fields = await share('cloud', { ...frontend.spec, ...API_KEY });
    const [v1] = await Promise.all([north.ship(worker(north, 'v1'), fields), south.ship(directStandIn('v1'), fields)]);
    await north.untilNewWorkflowsRunOn(v1);
    expect(frontend.controllerCallers(north.deploymentName)).toEqual(['key-of-north']);
    expect(frontend.controllerCallers(south.deploymentName)).toEqual(['key-of-south']);
    expect(frontend.workerCallers()).toEqual(['key-of-north']);

    await south.until('pollers', (status) => conditionOf(status, 'Progressing').reason === 'ActivePollers');
    const shared = () => world.sandbox.kube.get(clusterConnections, { name: 'cloud' });
    expect(await shared()).toMatchObject({
      metadata: { finalizers: ['temporal.io/delete-protection'] },
      status: { conditions: [{ type: 'Ready', status: 'True', reason: 'Connected' }] },
    });
    const stored = async () => [await south.object(), await south.deployments(), await south.events(), await shared()];
    const before = await stored();
    await putSecret(south, 'temporal', { key: 'key-rotated' });
    await eventually('the new key', () => frontend.controllerCallers(south.deploymentName).includes('key-rotated'));
    await eventually('a List with it', () =>
      frontend.calls.some(({ method, caller }) => method === 'ListWorkerDeployments' && caller === 'key-rotated'),
    );
    expect(await stored()).toEqual(before);
    expect(frontend.controllerCallers(north.deploymentName)).toEqual(['key-of-north']);
  });

  test('with a key in a file serves only the namespaces that it selects, and keeps the workers of one that leaves', async () => {
    const keys = new Set(['key-in-file']);
    const frontend = await secureFrontend(world, keys);
    mountVolume(join(mounts, 'vault'), { key: 'key-in-file\n' });
    const namespaceSelector = { matchExpressions: [{ key: 'team', operator: 'In', values: ['payments'] }] };
    const fields = await share('vault', { ...frontend.spec, apiKeyFile: join(mounts, 'vault/key'), namespaceSelector });
    const [member, stranger] = [await tenantWith('member', {}, false), await tenantWith('stranger', {}, false)];
    const label = (change: string) => member.kubectl('label', 'namespace', 'member', change);
    await label('team=payments');

    await stranger.edit(directStandIn('v1'), fields);
    await stranger.untilPhase('Degraded', /leaves out namespace stranger, which does not match team=payments/);
    expect([await stranger.deployments(), await stranger.warnings()]).toEqual([
      [],
      ['ConnectionOverridden', 'ConnectionNotAllowed'],
    ]);
    await untilShared('vault', 'NotInUse');
    await stranger.kubectl('delete', 'wd', stranger.name);
    expect(frontend.calls).toEqual([]);

    const v1 = await member.ship(directStandIn('v1'), fields);
    expect(JSON.stringify(await podSpecOf(member, v1))).not.toMatch(/API_KEY|vault/);
    const [parked, pods] = [await member.park(v1), await member.podUIDs()];
    await label('team-');
    await member.untilPhase('Degraded', /leaves out namespace member/);
    const callsWhileIn = frontend.calls.length;
    await member.edit(directStandIn('v2'));
    await member.kubectl('delete', 'wd', member.name, '--wait=false');
    await member.untilPhase('Deleting', /leaves out namespace member.*Orphan/);
    expect([await member.podUIDs(), frontend.calls.length]).toEqual([pods, callsWhileIn]);

    mountVolume(join(mounts, 'vault'), { key: 'key-swapped' });
    keys.add('key-swapped');
    await label('team=payments');
    await member.untilPhase('Deleting', /waits for 1 pinned workflow/);
    await parked.handle.terminate();
    expect(frontend.controllerCallers(member.deploymentName)).toEqual(['key-in-file', 'key-swapped']);
    expect(await everythingTold(member)).not.toMatch(/key-(in-file|swapped)/);
  });

  test("with a ServiceAccount token never sends the API server's, and gives each pod its own", async () => {
    const claimsOf = (token: string) => JSON.parse(Buffer.from(token.split('.')[1]!, 'base64url').toString());
    const frontend = await secureFrontend(world, { has: (token) => claimsOf(token).aud.includes('temporal') });
    const tenant = await tenantWith('tokens', {}, false);
    await tenant.kubectl('create', 'serviceaccount', 'controller');
    const project = async (audience?: string) => {
      const token = await requestToken(world.sandbox.kube, { namespace: 'tokens', name: 'controller' }, audience);
      mountVolume(join(mounts, 'projected'), { token });
      return token;
    };
    const forKubernetes = await project();
    const fields = await share('oidc', { ...frontend.spec, serviceAccountToken: { audience: 'temporal' } });
    expect((await untilShared('oidc', 'AuthSecretInvalid')).message).toMatch(/must have temporal alone/);
    await tenant.edit(worker(tenant, 'v1'), fields);
    await tenant.untilPhase('Degraded', /is not sent.*serviceAccountToken\.audience to temporal/);
    expect(frontend.calls).toEqual([]);

    const forTemporal = await project('temporal');
    await tenant.untilPhase('Running');
    expect(frontend.controllerCallers()).toEqual([forTemporal]);
    expect(frontend.workerCallers().map(claimsOf)).toMatchObject([{ sub: 'system:serviceaccount:tokens:default' }]);
    const told = await everythingTold(tenant);
    expect([told.includes(forKubernetes), told.includes(forTemporal)]).toEqual([false, false]);
  });

  test('with a certificate in files gets through, and only a ClusterConnection may name such things', async () => {
    const frontend = await secureFrontend(world, 'certificates');
    const { cert, key } = issue(clientCA, 'from-files');
    mountVolume(join(mounts, 'csi'), { cert, key, ca: serverCA.cert });
    const [certPath, keyPath, caPath] = ['cert', 'key', 'ca'].map((name) => join(mounts, 'csi', name));
    const server = { hostPort: frontend.address, tls: { serverName: SERVER_NAME } };
    const mutualTLSFilePaths = { certPath, keyPath, caPath };
    const tenant = await tenantWith('csi', {}, false);
    await tenant.ship(directStandIn('v1'), await share('csi', { ...server, mutualTLSFilePaths }));
    expect(frontend.controllerCallers()).toEqual(['from-files']);

    const serviceAccountToken = { audience: 'temporal' };
    const clusterOnly = { apiKeyFile: keyPath, mutualTLSFilePaths, serviceAccountToken, namespaceSelector: {} };
    const refusal = await tenant.connect(clusterOnly).catch(String);
    for (const field of Object.keys(clusterOnly))
      expect(refusal).toMatch(new RegExp(`spec.${field}: Invalid value[^\\n]*only a ClusterConnection may`));
    const sharing = (spec: object) => expect(share('refused', { ...server, ...spec })).rejects;
    await sharing({ ...API_KEY, serviceAccountToken }).toThrow('at most one of');
    const namespaceSelector = { matchExpressions: [{ key: 'team', operator: 'In' }] };
    await sharing({ apiKeyFile: 'key', namespaceSelector }).toThrow(/^(?=.*absolute path)(?=.*give values with In)/s);
  });

  test('that is swapped for another restarts the current and target builds, and leaves a draining one', async () => {
    const [mutual, keyed] = [
      await secureFrontend(world, 'certificates'),
      await secureFrontend(world, new Set(['key-moved'])),
    ];
    const secrets = { client: tlsSecretData(issue(clientCA, 'mover')), temporal: { key: 'key-moved' } };
    const tenant = await tenantWith('moving', secrets, { ...mutual.spec, mutualTLSSecretRef: { name: 'client' } });
    const v1 = await tenant.ship(worker(tenant, 'v1'));
    const held = await tenant.hold(v1);
    const v2 = await tenant.ship(worker(tenant, 'v2'));
    const v3 = await tenant.edit(directStandIn('v3'), { rollout: { strategy: 'Manual' } });
    await tenant.untilPhase('Paused');
    expect(mutual.workerCallers()).toEqual(['mover']);
    const [v1Spec, v1Pods, v2Pods] = [await podSpecOf(tenant, v1), await tenant.podUIDs(v1), await tenant.podUIDs(v2)];

    await tenant.connect({ ...keyed.spec, ...API_KEY }, 'next');
    await tenant.edit(undefined, { workerOptions: { connectionRef: { name: 'next' } } });
    await eventually('new pods', async () => (await tenant.podUIDs(v2)).every((uid) => !v2Pods.includes(uid)));
    await tenant.untilNewWorkflowsRunOn(v2);
    expect(keyed.workerCallers()).toEqual(['key-moved']);
    for (const [buildID, address] of [
      [v2, keyed.address],
      [v3, world.sandbox.temporalAddress],
    ] as const) {
      const { containers, volumes } = await podSpecOf(tenant, buildID);
      expect(volumes.map(({ name }: any) => name)).toEqual(['temporal-tls-ca']);
      expect(containers[0].volumeMounts).toEqual([{ name: 'temporal-tls-ca', mountPath: '/etc/temporal/tls-ca' }]);
      expect(containers[0].env.filter(({ name }: any) => /ADDRESS|API_KEY|CLIENT/.test(name))).toEqual([
        { name: 'TEMPORAL_ADDRESS', value: address },
        { name: 'TEMPORAL_API_KEY', valueFrom: { secretKeyRef: API_KEY.apiKeySecretRef } },
      ]);
    }
    expect(oldVersion((await tenant.object()).status, v1).status).toBe('Draining');
    expect([await podSpecOf(tenant, v1), await tenant.podUIDs(v1)]).toEqual([v1Spec, v1Pods]);
    expect(await held.release()).toBe(v1);
    await eventually('the old Connection to be freed', async () => !(await connectionOf(tenant))!.metadata.finalizers);
  });

  test('names the Secret in each fault of an API key, never the key, and recovers by itself', async () => {
    const frontend = await secureFrontend(world, new Set(['key-accepted']));
    const wrongCA = { 'ca.crt': authority('stranger').cert };
    const tenant = await tenantWith('faults', { ca: wrongCA }, { ...frontend.spec, ...API_KEY });
    const expectFault = async (message: RegExp, reason: string, stalled = 'True') => {
      const status = await tenant.untilPhase('Degraded', message);
      expect(conditionOf(status, 'Stalled')).toMatchObject({ status: stalled, reason });
      expect(conditionOf(status, 'ConnectionHealthy')).toMatchObject({ status: 'False', reason });
      expect((await untilConnection(tenant, reason)).status).toBe('False');
      return status;
    };
    expect((await untilConnection(tenant, 'AuthSecretInvalid')).message).toMatch(/^Secret temporal does not exist/);
    await tenant.edit(directStandIn('v1'));
    const missing = await expectFault(/Secret temporal does not exist/, 'AuthSecretInvalid', 'False');
    expect(conditionOf(missing, 'Reconciling').status).toBe('True');
    await putSecret(tenant, 'temporal', { other: 'key-misplaced' });
    await expectFault(/Secret temporal has no key key/, 'AuthSecretInvalid');
    await putSecret(tenant, 'temporal', { key: 'key-revoked' });
    await expectFault(/not signed by a trusted CA.*Secret ca/, 'TemporalClientCreationFailed');
    await putSecret(tenant, 'ca', { 'ca.crt': serverCA.cert });
    await expectFault(/refuses the API key under key in Secret temporal: unknown key/, 'TemporalClientCreationFailed');
    expect(await tenant.deployments()).toEqual([]);

    await putSecret(tenant, 'temporal', { key: 'key-accepted' });
    await tenant.untilPhase('Running');
    expect((await untilConnection(tenant, 'Connected')).status).toBe('True');
    expect(await everythingTold(tenant)).not.toMatch(/key-(misplaced|revoked|accepted)/);
  });

  test('reports an expired certificate and a wrong server name, and blocks a deletion without its Secret', async () => {
    const frontend = await secureFrontend(world, 'certificates');
    const secretOf = (days: number) => ({
      ...tlsSecretData(issue(clientCA, 'renewer', days)),
      'ca.crt': serverCA.cert,
    });
    const spec = (serverName: string) => ({
      hostPort: frontend.address,
      tls: { serverName },
      mutualTLSSecretRef: { name: 'client' },
    });
    const tenant = await tenantWith('expired', { client: secretOf(0) }, spec(SERVER_NAME));
    await tenant.edit(directStandIn('v1'));
    await tenant.untilPhase('Degraded', /client certificate in Secret client expired at/);
    await putSecret(tenant, 'client', secretOf(1));
    await tenant.untilPhase('Running');

    const pods = await tenant.podUIDs();
    await tenant.connect(spec('mistyped.test'));
    await tenant.untilPhase('Degraded', /is not valid.*tls\.serverName/);
    await tenant.connect(spec(SERVER_NAME));
    await tenant.untilPhase('Running');
    expect(await tenant.podUIDs()).toEqual(pods);

    await tenant.kubectl('delete', 'secret', 'client');
    await tenant.untilPhase('Degraded', /Secret client does not exist/);
    await tenant.kubectl('delete', 'wd', tenant.name, '--wait=false');
    const status = await tenant.untilPhase('Deleting', /Secret client does not exist.*Orphan/);
    expect(conditionOf(status, 'Deleting').reason).toBe('Blocked');
    await putSecret(tenant, 'client', secretOf(1));
    await tenant.untilGone();
    expect(await everythingTold(tenant)).not.toMatch(/BEGIN|PRIVATE/);
  });

  test("keeps the controller's key from the pods, and gives them a new one only once it works", async () => {
    const keys = new Set(['key-admin', 'key-admin-2', 'key-worker']);
    const frontend = await secureFrontend(world, keys);
    const secrets = {
      admin: { first: 'key-admin', second: 'key-admin-2' },
      pods: { first: 'key-worker', second: 'key-worker-2' },
    };
    const spec = (adminKey: string, workerKey: string) => ({
      ...frontend.spec,
      apiKeySecretRef: { name: 'admin', key: adminKey },
      workerCredentials: { apiKeySecretRef: { name: 'pods', key: workerKey } },
    });
    const tenant = await tenantWith('separate', secrets, spec('first', 'first'));
    const v1 = await tenant.ship(worker(tenant, 'v1'));
    const pods = await tenant.podUIDs();
    expect(JSON.stringify(await tenant.deployments())).not.toContain('admin');
    expect(frontend.workerCallers()).toEqual(['key-worker']);

    await tenant.connect(spec('second', 'second'));
    await tenant.untilPhase('Degraded', /^workerCredentials: .*refuses the API key under second in Secret pods/);
    expect(frontend.controllerCallers(tenant.deploymentName)).toEqual(['key-admin', 'key-admin-2']);
    expect(await tenant.podUIDs()).toEqual(pods);

    keys.add('key-worker-2');
    await eventually('the pods to use it', () => frontend.workerCallers().includes('key-worker-2'));
    await tenant.untilPhase('Running');
    await tenant.untilNewWorkflowsRunOn(v1);
  });

  test('does not restart an inherited Deployment whose hash matches, whatever its pods hold', async () => {
    const frontend = await secureFrontend(world, new Set(['key-inherited']));
    const tenant = await tenantWith(
      'inherited',
      { temporal: { key: 'key-inherited', old: 'stale' } },
      { ...frontend.spec, ...API_KEY },
    );
    const v1 = await tenant.ship(directStandIn('v1'));
    const { metadata, spec } = await tenant.deployment(v1);
    const index = spec.template.spec.containers[0].env.findIndex(({ name }: any) => name === 'TEMPORAL_API_KEY');
    const patch = [
      { op: 'remove', path: '/metadata/annotations/shiftboss~1credential-use' },
      { op: 'replace', path: `/spec/template/spec/containers/0/env/${index}/valueFrom/secretKeyRef/key`, value: 'old' },
    ];
    await tenant.kubectl('patch', 'deployment', metadata.name, '--type=json', `--patch=${JSON.stringify(patch)}`);
    await eventually(
      'the note',
      async () => (await tenant.deployment(v1)).metadata.annotations['shiftboss/credential-use'],
    );
    await tenant.ship(undefined, { deploymentLabels: { team: 'orders' } });
    expect((await podSpecOf(tenant, v1)).containers[0].env[index].valueFrom.secretKeyRef.key).toBe('old');
  });

  test('refuses references that cannot work', async () => {
    const tenant = await world.tenant('clash');
    expect(await untilConnection(tenant, 'NotInUse')).toMatchObject({ status: 'True' });

    const objectRef = { apiGroup: 'temporal.io', kind: 'ClusterConnection', name: 'absent' };
    const refer = (connectionRef: object) => tenant.edit(standIn('v1'), { workerOptions: { connectionRef } });
    await expect(refer({ objectRef: { ...objectRef, namespace: 'north' } })).rejects.toThrow('remove namespace');
    await expect(refer({ objectRef, name: 'temporal' })).rejects.toThrow('exactly one of name and objectRef');
    await expect(tenant.connect({ ...API_KEY, mutualTLSSecretRef: { name: 'a' } })).rejects.toThrow('at most one of');
    await refer({ objectRef });
    await tenant.untilPhase('Degraded', /^ClusterConnection absent does not exist/);
  });
});
