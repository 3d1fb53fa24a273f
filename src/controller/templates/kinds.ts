import { isDeepStrictEqual } from 'node:util';
import type { TypeName } from '../../api/allowed-resources.ts';
import { ANNOTATION, LABEL } from '../../api/names.ts';
import type { ResourceTemplate } from '../../api/resource-template.ts';
import { WatchCache } from '../../kube/cache.ts';
import { hasStatus, KubeError } from '../../kube/errors.ts';
import { controllerOf, keyOf } from '../../kube/objects.ts';
import { type Resource, resource } from '../../kube/resources.ts';
import { childSelection } from '../../model/resources.ts';
import { workerNameOf } from '../../model/templates.ts';
import { entriesOf } from '../../plan/templates/copies.ts';
import { type Copy, type CopyFault, isCopyOf, type KindReading } from '../../plan/templates/model.ts';
import { progressOf } from '../../status/template.ts';
import { messageOf } from '../../support/errors.ts';
import type { Ports } from '../ports.ts';

interface Watched {
  resource: Resource<Copy>;
  /** Keys of templates. */
  users: Set<string>;
  stopping: AbortController;
}

const idOf = ({ apiVersion, kind }: TypeName) => `${apiVersion} ${kind}`;

export function copyFault(doing: string, error: unknown): CopyFault {
  // An object that does not fit its schema gets a 500 from server-side apply.
  const misfit = /failed to create typed patch object/.test(messageOf(error));
  return {
    message: `${doing}: ${messageOf(error)}`,
    lasting: misfit || !(error instanceof KubeError && error.transient),
  };
}

/** Reads copies, and watches each kind for as long as a template uses it. The watches only say when to read again. */
export class CopyKinds {
  private readonly watched = new Map<string, Watched>();

  constructor(
    private readonly ports: Ports,
    private readonly wake: (templateKey: string) => void,
  ) {}

  /** Never rejects. */
  async read(template: ResourceTemplate, types: TypeName[]): Promise<KindReading[]> {
    const readings = await Promise.all(types.map((type) => this.readKind(template, type)));
    this.keepOnly(
      keyOf(template.metadata),
      readings.flatMap(({ outcome, type }) => (outcome === 'read' ? type : [])),
    );
    return readings;
  }

  keepOnly(templateKey: string, types: TypeName[]): void {
    for (const [id, { users, stopping }] of this.watched) {
      if (types.some((type) => idOf(type) === id) || !users.delete(templateKey) || users.size > 0) continue;
      stopping.abort();
      this.watched.delete(id);
    }
  }

  stop(): void {
    for (const { stopping } of this.watched.values()) stopping.abort();
  }

  private async readKind(template: ResourceTemplate, type: TypeName): Promise<KindReading> {
    const { kube } = this.ports;
    const { namespace } = template.metadata;
    try {
      let kind = this.watched.get(idOf(type))?.resource;
      if (!kind) {
        const served = await kube.discover(type.apiVersion, type.kind);
        if (!served?.namespaced) return { type, outcome: served ? 'clusterScoped' : 'notServed' };
        kind = resource<Copy>(type.apiVersion, type.kind, served.plural);
      }
      const { items } = await kube.list(kind, childSelection({ namespace, name: workerNameOf(template) }));
      for (const { resourceName: name } of entriesOf(template, type)) {
        // Somebody may have taken its labels off.
        const unlisted =
          name && items.every(({ metadata }) => metadata.name !== name) && (await kube.get(kind, { namespace, name }));
        if (unlisted) items.push(unlisted);
      }
      this.watch(kind, keyOf(template.metadata));
      return { type, outcome: 'read', plural: kind.plural, copies: items.filter((item) => isCopyOf(template, item)) };
    } catch (error) {
      if (hasStatus(error, 404)) return { type, outcome: 'notServed' };
      return { type, outcome: 'failed', fault: copyFault(`cannot read ${type.kind} objects`, error) };
    }
  }

  private watch(kind: Resource<Copy>, templateKey: string): void {
    const running = this.watched.get(idOf(kind));
    if (running) return void running.users.add(templateKey);
    const watched = { resource: kind, users: new Set([templateKey]), stopping: new AbortController() };
    this.watched.set(idOf(kind), watched);
    const cache = new WatchCache<Copy>({
      ...this.ports,
      resource: kind,
      selection: { labelSelector: LABEL.name },
      onChange: (before, after) => {
        if (before && after && isDeepStrictEqual(whatMatters(before), whatMatters(after))) return;
        for (const key of [before, after].map(templateKeyOf)) if (key && watched.users.has(key)) this.wake(key);
      },
    });
    // Neither rejects. A copy that was deleted before the first list would make no event.
    void cache.run(watched.stopping.signal);
    void cache.synced.then(() => {
      for (const key of watched.users) this.wake(key);
    });
  }
}

function templateKeyOf(copy: Copy | undefined): string | undefined {
  const name = copy && (controllerOf(copy)?.name ?? copy.metadata.annotations?.[ANNOTATION.copyOf]);
  return name && keyOf({ namespace: copy?.metadata.namespace, name });
}

/** An autoscaler writes its status several times a minute. */
function whatMatters(copy: Copy): object {
  return { ...copy, metadata: { ...copy.metadata, resourceVersion: '' }, status: progressOf(copy) };
}
