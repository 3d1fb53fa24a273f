// Records what a release stores, on real servers: `npx tsx test/upgrade/record.ts format-2 path/to/dist/shiftboss.js`.
import { execFileSync } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { parseAllDocuments } from 'yaml';
import { connections } from '../../src/model/resources.ts';
import { systemClock } from '../../src/support/clock.ts';
import { TemporalPool } from '../../src/temporal/pool.ts';
import { Tenant } from '../support/tenant.ts';
import { World } from '../support/world.ts';
import { SCENES } from './scenes.ts';

const [format, script] = process.argv.slice(2);
if (!format || !script) throw new Error("give the format's name, and the path of that release's dist/shiftboss.js");
const directory = new URL(`${format}/`, import.meta.url);

const printed = execFileSync(process.execPath, [script, 'crds'], { encoding: 'utf8', maxBuffer: 2 ** 24 });
const crds = parseAllDocuments(printed).map((document) => document.toJS());
const world = new World({ crds, shiftboss: [process.execPath, script] });
const pool = new TemporalPool('recorder', systemClock, () => {});
try {
  await world.start();
  await mkdir(directory, { recursive: true });
  await world.tenant('shop');
  for (const [name, play] of Object.entries(SCENES)) {
    const tenant = new Tenant(world, 'shop');
    await play(tenant);
    await world.killController();
    const fixture = { recordedAt: Date.now(), objects: await objectsOf(tenant), temporal: await temporalOf(tenant) };
    await writeFile(new URL(`${name}.generated.json`, directory), `${JSON.stringify(fixture, null, 1)}\n`);
    console.log(`recorded ${name}`);
    await world.startController();
    await clear(tenant);
  }
} finally {
  pool.close();
  await world.stop();
}

async function objectsOf(tenant: Tenant) {
  const connection = await world.sandbox.kube.get(connections, { namespace: tenant.namespace, name: 'temporal' });
  const objects = [connection, await tenant.object(), ...(await tenant.deployments()), ...(await tenant.revisions())];
  return objects.map((object) => ({ ...object, metadata: { ...object.metadata, managedFields: undefined } }));
}

async function temporalOf({ deploymentName }: Tenant) {
  const gateway = pool.gatewayFor({ hostPort: world.sandbox.temporalAddress, namespace: 'default' });
  const { routing, versions } = await gateway.describeDeployment(deploymentName);
  const details = [];
  for (const record of versions) {
    const { buildID } = record;
    const detail = await gateway.describeVersion({ deploymentName, buildID }, 'rollout');
    // Only the deployment's summary has all of a record's times.
    details.push({ ...detail, record, pinned: await gateway.countPinned(deploymentName, [buildID], 'rollout') });
  }
  return { routing, versions: details };
}

async function clear(tenant: Tenant) {
  for await (const { workflowId } of world.client.workflow.list({ query: "ExecutionStatus = 'Running'" }))
    await world.client.workflow.getHandle(workflowId).terminate();
  await tenant.kubectl('delete', 'wd', tenant.name, '--ignore-not-found');
}
