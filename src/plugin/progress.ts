import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { imagesOf, isObserved, templatesOf } from '../model/builds.ts';
import { conditionOf } from '../model/conditions.ts';
import { listed } from '../support/text.ts';

/** With neither, whatever the spec asks for. */
export interface Wanted {
  image?: string;
  build?: string;
}

export interface Progress {
  /** `faltering`: Degraded for want of an object that may be next in the same apply. */
  state: 'waiting' | 'faltering' | 'failed' | 'complete';
  message: string;
  /** Whether the spec has asked for the wanted build at some time. Pass it back with the next state. */
  asked: boolean;
}

const UNSEEN = 'waiting for the controller to see the spec';
const SERVING_PHASES = ['Running', 'ScalingUp', 'ScalingDown'];

/** How far the wanted build has got. Nothing that the status says of another spec or build counts, good or bad. */
export function progressOf(object: WorkerDeployment | undefined, wanted: Wanted, askedBefore: boolean): Progress {
  const waiting = (message: string, asked = askedBefore): Progress => ({ state: 'waiting', message, asked });
  const failed = (message: string): Progress => ({ state: 'failed', message, asked: askedBefore });
  if (!object) {
    if (askedBefore) return failed('it was deleted');
    return wanted.image || wanted.build ? waiting('waiting for it to be created') : failed('it does not exist');
  }
  if (object.metadata.deletionTimestamp) return failed('it is being deleted');
  if (wanted.build && !isObserved(object)) return waiting(UNSEEN);
  const other = mismatch(object, wanted);
  if (other) return askedBefore ? failed(`superseded: ${other}`) : waiting(`waiting for the spec to change: ${other}`);
  return { ...progressOfSpec(object), asked: true };
}

/** How far the build that the spec asks for has got. */
function progressOfSpec(object: WorkerDeployment): Omit<Progress, 'asked'> {
  const { phase = '', message: said, targetVersion, currentVersion } = object.status ?? {};
  const ready = conditionOf(object.status, 'Ready');
  // While Temporal cannot be read, the controller may leave the last verdict standing.
  if (!isObserved(object) || !ready || ready.observedGeneration !== object.metadata.generation)
    return { state: 'waiting', message: UNSEEN };

  const message = `${phase}: ${said}`;
  if (phase === 'Degraded') {
    const mayArrive = conditionOf(object.status, 'Reconciling')?.status === 'True';
    return { state: mayArrive ? 'faltering' : 'failed', message };
  }
  const isCurrent = !!targetVersion && targetVersion.buildID === currentVersion?.buildID;
  // Ready stays true while the current build's pods are replaced in place.
  const complete = isCurrent && ready.status === 'True' && SERVING_PHASES.includes(phase);
  return { state: complete ? 'complete' : 'waiting', message };
}

function mismatch(object: WorkerDeployment, { image, build }: Wanted): string | undefined {
  const target = object.status?.targetVersion?.buildID;
  if (build && build !== target) return `it asks for ${target ? `build ${target}` : 'no valid build'}, not ${build}`;
  const images = imagesOf(templatesOf(object), { withInit: true });
  if (image && !images.some((candidate) => isImage(candidate, image))) return `it has ${listed(images)}, not ${image}`;
  return undefined;
}

/** A spec that pins `name:tag@digest` also has `name:tag` and `name@digest`. */
function isImage(inSpec: string, wanted: string): boolean {
  const [tagged = '', digest] = inSpec.split('@');
  const forms = digest ? [inSpec, tagged, `${tagged.replace(/:[^:/]*$/, '')}@${digest}`] : [inSpec];
  return forms.includes(wanted);
}
