import { cp, mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { controllerRevisions, deployments } from '../../src/kube/resources.ts';
import { workerDeployments } from '../../src/model/resources.ts';
import type { Sandbox } from '../../src/sandbox/sandbox.ts';
import { eventually } from './eventually.ts';
import type { Tenant } from './tenant.ts';

/** `velero` brings every object back with no owners, `stale owners` with its old ones, and `git` only the spec. */
export type Rebuild = 'velero' | 'stale owners' | 'git';

/** Removes a tenant's objects with no clean-up, and returns the way to make them anew. The controller must be down. */
export async function loseObjects(tenant: Tenant) {
  const { kube } = tenant.world.sandbox;
  const object = await tenant.object();
  const saved: [any, any][] = [
    ...(await tenant.revisions()).map((revision): [any, any] => [controllerRevisions, revision]),
    ...(await tenant.deployments()).map((deployment): [any, any] => [deployments, deployment]),
    [workerDeployments, object],
  ];
  for (const [kind, { metadata }] of saved) {
    await kube.patch(kind, metadata, { metadata: { finalizers: null } });
    await kube.delete(kind, metadata);
  }
  await eventually('the pods to go', async () => (await tenant.pods()).length === 0);

  return async (how: Rebuild) => {
    if (how === 'git') return tenant.apply(tenant.manifest(object.spec));
    for (const [kind, { metadata, status: _, ...rest }] of saved) {
      const { name, namespace, labels, annotations, finalizers } = metadata;
      const ownerReferences = how === 'stale owners' ? metadata.ownerReferences : undefined;
      const restored = { name, namespace, labels, annotations, finalizers, ownerReferences };
      await kube.create(kind, { namespace }, { ...rest, metadata: restored });
    }
  };
}

/** Replaces the files in `to` whose names begin with the prefix. Those with a colon are etcd's sockets. */
async function copyData(prefix: string, from: string | undefined, to: string) {
  const filesIn = async (directory: string) =>
    (await readdir(directory)).filter((name) => name.startsWith(prefix) && !name.includes(':'));
  for (const name of await filesIn(to)) await rm(join(to, name), { recursive: true });
  for (const name of from ? await filesIn(from) : []) await cp(join(from!, name), join(to, name), { recursive: true });
}

/** A backup is what a crash would leave on the disk. The server stops for a restore. */
export function backupsOf(sandbox: Sandbox, server: 'etcd' | 'temporal') {
  const { directory, apiServer } = sandbox;
  const prefix = server === 'etcd' ? 'etcd' : 'temporal.db';
  const vault = join(directory, 'backups');
  const whileDown = async (work: () => Promise<void>) => {
    if (server === 'etcd') await apiServer.stop();
    await sandbox[server].stop();
    await work();
    await sandbox[server].start();
    if (server === 'etcd') await apiServer.start();
  };
  return {
    backUp: async () => {
      await mkdir(vault, { recursive: true });
      await copyData(prefix, directory, vault);
    },
    restore: () => whileDown(() => copyData(prefix, vault, directory)),
    wipe: () => whileDown(() => copyData(prefix, undefined, directory)),
  };
}
