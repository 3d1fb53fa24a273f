import type { KubeClient } from '../kube/client.ts';
import type { ObjectName } from '../kube/objects.ts';
import { controllerRevisions } from '../kube/resources.ts';
import { buildOf } from '../model/deployments.ts';
import { childSelection } from '../model/resources.ts';
import { readRevision } from '../render/revision.ts';
import { changesBetween } from '../view/changes.ts';
import { Refusal } from './http.ts';
import type { ChangesAnswer } from './protocol.ts';

/** The values of variables leave the server only when `query` asks for them. */
export async function loadChanges(kube: KubeClient, name: ObjectName, query: URLSearchParams): Promise<ChangesAnswer> {
  const { items } = await kube.list(controllerRevisions, childSelection(name));
  const templatesOf = (buildID: string | null) => {
    const [newest] = items.filter((one) => buildOf(one) === buildID).sort((a, b) => b.revision - a.revision);
    const templates = newest && readRevision(newest);
    if (!templates?.size) throw new Refusal(404, `the pod templates of build ${buildID} are no longer kept`);
    return templates;
  };
  const showsVariables = query.get('values') === 'shown';
  return { changes: changesBetween(templatesOf(query.get('from')), templatesOf(query.get('to')), showsVariables) };
}
