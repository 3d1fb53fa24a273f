import { KubeError } from '../../../src/kube/errors.ts';
import { keyOf, type ObjectName } from '../../../src/kube/objects.ts';
import type { Clock } from '../../../src/support/clock.ts';
import { isMap, isSameJson } from '../../../src/support/json.ts';
import { toTimestamp } from '../../../src/support/time.ts';

export interface Change {
  kind: string;
  before?: any;
  after?: any;
  resourceVersion: number;
}

const CASCADE_FINALIZER: Record<string, string> = { Foreground: 'foregroundDeletion', Orphan: 'orphan' };

/** Stores objects as the API server does. A stored object never changes, so readers share it. */
export class ApiServer {
  readonly changes: Change[] = [];
  readonly listeners = new Set<(change: Change) => void>();
  /** A mutating webhook: what is stored in place of a Deployment that is written. */
  admit = (deployment: any) => deployment;
  private kinds = new Map<string, Map<string, any>>();
  private uidsMade = 0;

  constructor(private readonly clock: Clock) {}

  get resourceVersion() {
    return this.changes.length;
  }

  get(kind: string, name: ObjectName) {
    return this.kinds.get(kind)?.get(keyOf(name));
  }

  list(kind: string, selection: { namespace?: string; labelSelector?: string } = {}): any[] {
    return [...(this.kinds.get(kind)?.values() ?? [])].filter((object) => isSelected(object, selection));
  }

  create(kind: string, manifest: any) {
    if (this.get(kind, manifest.metadata)) throw new KubeError(409, `${kind} ${manifest.metadata.name} already exists`);
    const object = { kind, ...JSON.parse(JSON.stringify(manifest)) };
    object.metadata.uid = `uid-${++this.uidsMade}`;
    object.metadata.generation = 1;
    object.metadata.creationTimestamp = toTimestamp(this.clock.now());
    if (kind === 'Deployment') object.spec.replicas ??= 1;
    if (kind === 'WorkerDeployment') object.status = { observedGeneration: -1 };
    return this.store(kind, undefined, kind === 'Deployment' ? this.admit(object) : object);
  }

  /** Puts in an object that a real API server stored, as it was. */
  load(object: any) {
    this.store(object.kind, undefined, structuredClone(object));
  }

  /** A merge patch. */
  patch(kind: string, target: ObjectName & { subresource?: string }, { status, ...rest }: any) {
    const before = this.get(kind, target);
    if (!before) throw new KubeError(404, `${kind} ${target.name} not found`);
    requireUnchanged(before, rest.metadata);
    const patched = merged(before, target.subresource ? { status } : rest);
    const after = kind === 'Deployment' && !target.subresource ? this.admit(patched) : patched;
    if (after === before || (after !== patched && isSameJson(after, before))) return before;
    const { deletionTimestamp, finalizers = [], annotations, generation } = before.metadata;
    if (deletionTimestamp && after.metadata.finalizers?.some((finalizer: string) => !finalizers.includes(finalizer)))
      throw new KubeError(422, 'no new finalizers can be added if the object is being deleted');
    const isNewGeneration =
      after.spec !== before.spec || (kind === 'Deployment' && after.metadata.annotations !== annotations);
    after.metadata = { ...after.metadata, generation: generation + Number(isNewGeneration) };
    return this.store(kind, before, after);
  }

  delete(kind: string, name: ObjectName, { propagationPolicy = 'Background', preconditions }: any = {}) {
    const before = this.get(kind, name);
    if (!before) return;
    requireUnchanged(before, preconditions);
    if (before.metadata.deletionTimestamp) return;
    const metadata = {
      ...before.metadata,
      generation: before.metadata.generation + 1,
      deletionTimestamp: toTimestamp(this.clock.now()),
      finalizers: [before.metadata.finalizers ?? [], CASCADE_FINALIZER[propagationPolicy] ?? []].flat(),
    };
    this.store(kind, before, { ...before, metadata });
  }

  /** Removes an object whatever holds it, as the loss of a cluster does. */
  wipe(before: any) {
    const metadata = { ...before.metadata, finalizers: [], deletionTimestamp: toTimestamp(this.clock.now()) };
    this.store(before.kind, before, { ...before, metadata });
  }

  /** Returns the way to restore it, which sets the resource versions back and tells no listener. */
  backUp() {
    const copyOf = (kinds: typeof this.kinds) => new Map([...kinds].map(([kind, all]) => [kind, new Map(all)]));
    const [kinds, changes] = [copyOf(this.kinds), [...this.changes]];
    return () => {
      this.kinds = copyOf(kinds);
      this.changes.splice(0, Infinity, ...changes);
    };
  }

  private store(kind: string, before: any, object: any) {
    const resourceVersion = this.resourceVersion + 1;
    object.metadata.resourceVersion = String(resourceVersion);
    const gone = object.metadata.deletionTimestamp && !object.metadata.finalizers?.length;
    const objects = this.kinds.get(kind) ?? new Map();
    this.kinds.set(kind, objects);
    if (gone) objects.delete(keyOf(object.metadata));
    else objects.set(keyOf(object.metadata), object);
    const change = { kind, before, after: gone ? undefined : object, resourceVersion };
    this.changes.push(change);
    for (const listener of this.listeners) listener(change);
    return object;
  }
}

export function isSelected(
  { metadata }: any,
  { namespace, labelSelector }: { namespace?: string; labelSelector?: string },
) {
  if (namespace !== undefined && metadata.namespace !== namespace) return false;
  if (!labelSelector) return true;
  if (/[,!( ]/.test(labelSelector)) throw new Error(`the model lacks selectors such as ${labelSelector}`);
  const [label, value] = labelSelector.split('=');
  return value === undefined ? metadata.labels?.[label!] !== undefined : metadata.labels?.[label!] === value;
}

function requireUnchanged({ kind, metadata }: any, { uid, resourceVersion }: any = {}) {
  if ((uid && uid !== metadata.uid) || (resourceVersion && resourceVersion !== metadata.resourceVersion))
    throw new KubeError(409, `${kind} ${metadata.name} has been modified`);
}

/** Whatever the patch leaves as it was keeps its identity. */
function merged(present: any, patch: any): any {
  if (Array.isArray(patch)) return isSameJson(present, patch) ? present : JSON.parse(JSON.stringify(patch));
  if (!isMap(patch)) return patch;
  let result = isMap(present) ? present : {};
  for (const key in patch) {
    if (patch[key] === undefined) continue;
    const value = patch[key] === null ? undefined : merged(result[key], patch[key]);
    if (value === result[key]) continue;
    if (result === present) result = { ...result };
    if (value === undefined) delete result[key];
    else result[key] = value;
  }
  return result;
}
