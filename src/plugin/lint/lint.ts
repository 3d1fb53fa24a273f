import type { Connection } from '../../api/connection.ts';
import type { ResourceTemplate } from '../../api/resource-template.ts';
import { resourceTemplates } from '../../model/resources.ts';
import { isMap } from '../../support/json.ts';
import { counted } from '../../support/text.ts';
import { adviceFor } from './advice.ts';
import { type Finding, fieldOf, type Remark } from './finding.ts';
import { type Manifest, readManifests } from './manifests.ts';
import { checkForeign, checkObject, kindOf } from './object.ts';

/** For one object. */
const MOST_FINDINGS = 100;

export interface Source {
  file: string;
  text: string;
}

export interface Report {
  /** How many objects were of our kinds. */
  checked: number;
  findings: Finding[];
}

/** The sources are judged together, since an autoscaler or a Connection may be in another file than its WorkerDeployment. */
export function lintSources(sources: Source[]): Report {
  const files = sources.map(({ file, text }) => {
    const { manifests, problems } = readManifests(text);
    return { file, problems, objects: manifests.map(judge) };
  });
  const all = files.flatMap(({ objects }) => objects);
  const validOf = (...kinds: string[]) => all.flatMap(({ kind = '', valid }) => (kinds.includes(kind) && valid) || []);
  const neighbours = {
    templates: validOf(resourceTemplates.kind) as ResourceTemplate[],
    connections: validOf('Connection', 'ClusterConnection') as Connection[],
  };
  const findings = files.flatMap(({ file, problems, objects }) => {
    const remarked = objects.flatMap(({ manifest, kind, remarks, valid }) => {
      const advice = valid ? adviceFor(kind, valid, neighbours) : [];
      return firstOf([...remarks, ...advice]).map((remark) => findingOf(file, manifest, remark));
    });
    const unreadable = problems.map((problem): Finding => ({ file, severity: 'error', ...problem }));
    return [...unreadable, ...remarked].sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  });
  return { checked: all.filter(({ kind }) => kind).length, findings };
}

function judge(manifest: Manifest): { manifest: Manifest; remarks: Remark[]; kind?: string; valid?: object } {
  const kind = kindOf(manifest.value);
  if (!kind) return { manifest, remarks: checkForeign(manifest.value) };
  const { stored, errors } = checkObject(manifest.value, kind);
  return { manifest, kind: kind.kind, remarks: errors, valid: errors.length === 0 ? stored : undefined };
}

/** Finding the line of each takes a search of the document. */
function firstOf(remarks: Remark[]): Remark[] {
  const [next, ...others] = remarks.slice(MOST_FINDINGS);
  if (!next) return remarks;
  const message = `${counted(others.length + 1, 'more finding')} from here on; mend those above, and lint again`;
  return [...remarks.slice(0, MOST_FINDINGS), { ...next, message }];
}

function findingOf(file: string, manifest: Manifest, { severity, path, message }: Remark): Finding {
  const { kind, metadata } = manifest.value;
  const object = [kind, isMap(metadata) && metadata.name].filter((part) => typeof part === 'string').join('/');
  return { file, ...manifest.locate(path), severity, object, field: fieldOf(path), message };
}
