import { groupOf } from '../../model/deployments.ts';
import { type BuildTemplates, readRevision } from '../../render/revision.ts';
import type { Context } from './context.ts';
import type { Version } from './versions.ts';

/** The saved pod templates of the groups that have no Deployment. Undefined until their revision has been read. */
export function templatesOfLostGroups(context: Context, version: Version): BuildTemplates | undefined {
  const isLost = (name: string) => version.deployments.every((deployment) => groupOf(deployment) !== name);
  if (!version.savedGroups.some(isLost)) return new Map();
  const saved = savedTemplates(context, version);
  return saved && new Map([...saved].filter(([name]) => isLost(name)));
}

function savedTemplates(context: Context, { buildID, revisions: [newest] }: Version): BuildTemplates | undefined {
  if (!newest || newest.data) return newest && readRevision(newest);
  const { name, uid } = newest.metadata;
  const about = { name, uid };
  const { value, fault } = context.facts.ask('saved', about, { everyMs: context.snapshot.settings.settledIntervalMs });
  if (fault && !context.facts.hasJustFailed('saved', about)) {
    const message = `the pod templates of build ${buildID} cannot be read from ControllerRevision ${name}: ${fault.message}`;
    context.warn('RevisionUnreadable', message, uid);
  }
  return value;
}
