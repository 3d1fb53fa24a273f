import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { SecretProjection, Volume, VolumeProjection } from 'kubernetes-types/core/v1';
import { podField } from './downward.ts';
import { ConfigError, type LivePod } from './model.ts';
import { type References, readSource, type SourceKind } from './references.ts';

export interface VolumeFile {
  path: string;
  content: Buffer | string;
  mode?: number;
}

/** Leaves out the API credentials that admission adds to every pod: no process would find them at their fixed path. */
export function volumesOf(pod: LivePod): Volume[] {
  return (pod.spec.volumes ?? []).filter(({ name, projected }) => !(projected && name.startsWith('kube-api-access-')));
}

/** What a volume holds when the pod starts. Kinds that are backed by storage start empty. */
export async function volumeFiles(pod: LivePod, volume: Volume, references: References): Promise<VolumeFile[]> {
  const { secret, configMap, downwardAPI, projected } = volume;
  const sources = projected?.sources ?? [
    { secret: secret && { ...secret, name: secret.secretName }, configMap, downwardAPI },
  ];
  const defaultMode = (secret ?? configMap ?? downwardAPI ?? projected)?.defaultMode;
  const files = await Promise.all(sources.map((source) => projectedFiles(pod, source, references)));
  return files.flat().map((file) => ({ ...file, mode: file.mode ?? defaultMode }));
}

export async function writeVolume(directory: string, files: VolumeFile[]): Promise<void> {
  await mkdir(directory, { recursive: true });
  for (const { path, content, mode = 0o644 } of files) {
    const file = join(directory, path);
    await mkdir(dirname(file), { recursive: true });
    // An earlier source may have put a read-only file here.
    await rm(file, { force: true });
    await writeFile(file, content, { mode });
  }
}

async function projectedFiles(pod: LivePod, source: VolumeProjection, references: References): Promise<VolumeFile[]> {
  const { secret, configMap, downwardAPI, serviceAccountToken: token } = source;
  if (secret) return keyFiles('Secret', secret, references);
  if (configMap) return keyFiles('ConfigMap', configMap, references);
  if (token) return [{ path: token.path, content: await references.token(token.audience) }];
  return (downwardAPI?.items ?? []).flatMap(({ path, mode, fieldRef }) =>
    fieldRef ? [{ path, mode, content: podField(pod, fieldRef.fieldPath) }] : [],
  );
}

async function keyFiles(kind: SourceKind, source: SecretProjection, references: References): Promise<VolumeFile[]> {
  const data = await readSource(references, kind, source);
  if (!source.items?.length) return [...data].map(([path, content]) => ({ path, content }));
  return source.items.flatMap(({ key, path, mode }) => {
    const content = data.get(key);
    if (content) return [{ path, mode, content }];
    if (source.optional) return [];
    throw new ConfigError(`references non-existent ${kind.toLowerCase()} key: ${key}`);
  });
}
