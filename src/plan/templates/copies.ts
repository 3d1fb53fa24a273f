import { allowedEntry, nameOfType, type TemplateSettings, type TypeName } from '../../api/allowed-resources.ts';
import { DEFAULT_GROUP, LABEL } from '../../api/names.ts';
import { API_VERSION_PATTERN, type CopyEntry, type ResourceTemplate } from '../../api/resource-template.ts';
import { isTerminating } from '../../kube/objects.ts';
import { type CopyManifest, manifestHash, resultHash } from '../../render/copy.ts';
import type { CopyPlan, TemplateSnapshot } from './model.ts';

function typeOf({ spec }: ResourceTemplate, entry: Partial<CopyEntry> = {}): TypeName {
  // Entries that Temporal's Go controller wrote name no kind.
  const { apiVersion = spec?.template?.apiVersion ?? '', kind = spec?.template?.kind ?? '' } = entry;
  return { apiVersion, kind };
}

export function entriesOf(template: ResourceTemplate, type: TypeName): CopyEntry[] {
  return (template.status?.versions ?? []).filter((entry) => nameOfType(typeOf(template, entry)) === nameOfType(type));
}

/** The template's kind if it is allowed, and any that it has copies of. No other is ever read on a tenant's word. */
export function kindsToRead(template: ResourceTemplate, { allowed }: TemplateSettings): TypeName[] {
  const made = (template.status?.versions ?? []).filter(({ resourceName }) => resourceName);
  const own = typeOf(template);
  const types = [...made.map((entry) => typeOf(template, entry)), ...(allowedEntry(allowed, own) ? [own] : [])];
  const wellFormed = types.filter(({ apiVersion }) => API_VERSION_PATTERN.test(apiVersion));
  return [...new Map(wellFormed.map((type) => [nameOfType(type), type])).values()];
}

/** The copies that exist, or that may for all we can see. */
export function knownCopies({ template, kinds }: TemplateSnapshot): CopyPlan[] {
  return kinds.flatMap((reading): CopyPlan[] => {
    const { type } = reading;
    const entries = entriesOf(template, type);
    if (reading.outcome === 'failed') {
      return entries.flatMap((reported) => {
        const { resourceName: name, buildID, workerGroup: group = DEFAULT_GROUP } = reported;
        return name ? { type, name, buildID, group, reported, unreadable: reading.fault } : [];
      });
    }
    return (reading.outcome === 'read' ? reading.copies : []).map((live) => {
      const { name, labels } = live.metadata;
      const reported = entries.find(({ resourceName }) => resourceName === name);
      const buildID = reported?.buildID ?? labels?.[LABEL.buildID] ?? '';
      const group = reported?.workerGroup ?? labels?.[LABEL.group] ?? DEFAULT_GROUP;
      return { type, name, buildID, group, live, reported };
    });
  });
}

/** What makes a copy match its manifest. One that is being deleted must go before its name can be used again. */
export function writeFor({ live, reported }: CopyPlan, manifest: CopyManifest): CopyPlan['action'] {
  if (live && isTerminating(live)) return undefined;
  const wasApplied = reported?.lastAppliedHash === manifestHash(manifest);
  if (!live) return wasApplied && reported.resourceName && reported.phase !== 'Deleting' ? 'repair' : 'create';
  if (!wasApplied || !reported.resultHash) return 'update';
  return reported.resultHash === resultHash(live, manifest) ? undefined : 'repair';
}

export function removal(copy: CopyPlan): CopyPlan {
  return copy.live && !isTerminating(copy.live) ? { ...copy, action: 'delete' } : copy;
}
