import { LOOPBACK } from '../ports.ts';
import { ConfigError, type LivePod } from './model.ts';

/** The value of a `fieldRef`. */
export function podField({ metadata, spec }: LivePod, fieldPath: string): string {
  const [, map, key] = /^metadata\.(labels|annotations)(?:\['(.+)'\])?$/.exec(fieldPath) ?? [];
  if (map) {
    const entries = (map === 'labels' ? metadata.labels : metadata.annotations) ?? {};
    if (key !== undefined) return entries[key] ?? '';
    const names = Object.keys(entries).sort();
    return names.map((name) => `${name}=${JSON.stringify(entries[name])}`).join('\n');
  }
  if (/^status\.(pod|host)IPs?$/.test(fieldPath)) return LOOPBACK;
  const fields: Record<string, string | undefined> = {
    'metadata.name': metadata.name,
    'metadata.namespace': metadata.namespace,
    'metadata.uid': metadata.uid,
    'spec.nodeName': spec.nodeName,
    'spec.serviceAccountName': spec.serviceAccountName,
  };
  const value = fields[fieldPath];
  if (value === undefined) throw new ConfigError(`unsupported fieldPath: ${fieldPath}`);
  return value;
}
