import { join, posix } from 'node:path';
import type { Container } from 'kubernetes-types/core/v1';
import { type Environment, expand } from './environment.ts';
import { ConfigError } from './model.ts';

/** There are no mount namespaces here, so paths are redirected instead. */
export interface Mount {
  mountPath: string;
  hostPath: string;
}

/** Deepest first, so that a mount within another wins. `volumes` maps names to directories. */
export function mountsOf(container: Container, volumes: Map<string, string>, env: Environment): Mount[] {
  const mounts = (container.volumeMounts ?? []).flatMap(({ name, mountPath, subPath, subPathExpr = '' }) => {
    const directory = volumes.get(name);
    const within = subPath ?? expand(subPathExpr, env);
    if (within.split('/').includes('..')) throw new ConfigError(`subPath "${within}" must not contain '..'`);
    return directory ? [{ mountPath: posix.resolve('/', mountPath), hostPath: join(directory, within) }] : [];
  });
  return mounts.sort((a, b) => b.mountPath.length - a.mountPath.length);
}

/** Redirects a value that is a path under a mount, or a `--flag=` followed by one. */
export function redirect(value: string, mounts: Mount[]): string {
  const flag = /^--?[\w.-]+=/.exec(value)?.[0] ?? '';
  const path = value.slice(flag.length);
  const mount = mounts.find(({ mountPath }) => path === mountPath || path.startsWith(`${mountPath}/`));
  return mount ? flag + mount.hostPath + path.slice(mount.mountPath.length) : value;
}
