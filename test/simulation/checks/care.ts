import { parseDuration } from '../../../src/api/duration.ts';
import { isTerminating } from '../../../src/kube/objects.ts';
import { isAsleep } from '../../../src/model/deployments.ts';
import { SUNSETS } from '../manifests.ts';
import { isMisdirected } from '../misdirection.ts';
import type { Workflow } from '../model/workflows.ts';
import { buildOf, type World } from '../world.ts';
import { isAutoscaled, type Moments } from './moments.ts';
import { isOrphaning } from './stranding.ts';

const hotfixesOn = ({ spec }: any) =>
  Object.keys(spec.template.metadata.labels).filter((key) => key.startsWith('fix-'));
const refersTo = ({ spec }: any, name: string) =>
  spec.template.spec.containers[0].envFrom?.[0].configMapRef.name === name;

/** What is promised of old builds: overrides, sleep and held configuration. */
export function checkCare(world: World, moments: Moments) {
  const { api, temporal } = world;
  const getsNoTraffic = (buildID: string) =>
    moments.some(({ routing }) => routing.current !== buildID && routing.ramp?.buildID !== buildID);
  api.listeners.add(({ kind, before, after }) => {
    if (!world.controllerIsActing || !before) return;
    if (kind === 'ConfigMap' && before.metadata.finalizers?.length && !after?.metadata.finalizers?.length) {
      world.count('configuration released');
      const mayGo = moments.some(
        ({ object, deployments }) =>
          (object && isTerminating(object) && isOrphaning(object, [...deployments, ...world.revisions])) ||
          !deployments.some((deployment) => refersTo(deployment, before.metadata.name)),
      );
      if (!mayGo) world.violate('holdConfig', `ConfigMap ${before.metadata.name} is released while a build uses it`);
    }
    if (kind !== 'Deployment' || !after) return;

    const buildID = buildOf(before);
    if (after.spec.template.metadata.labels['temporal.io/build-id'] !== buildID)
      world.violate('overrides', `the pods of build ${buildID} get another build's label`);
    if (hotfixesOn(after).length > hotfixesOn(before).length) {
      world.count('overrides applied');
      if (!getsNoTraffic(buildID) && !isMisdirected(before))
        world.violate('overrides', `build ${buildID} gets traffic, and is patched as an old one`);
    }
    // Where a person has scaled it to zero, the note that it sleeps stops no pod.
    if (!isAsleep(after) || before.spec.replicas === 0) return;
    const { lagMs, all, isAtWork } = temporal.workflows;
    // What a move left running is promised only `scaledownDelay`.
    const delayMs = parseDuration(SUNSETS[world.intent.sunset].scaledownDelay)!;
    const isOwed = ({ left }: Workflow) => world.clock.now() < (left[0]?.at ?? Infinity) + delayMs;
    const busy = all
      .filter(isOwed)
      .find((one) => one.workingOn === buildID && isAtWork(one) && one.startedAt + lagMs < moments.passStartedAt);
    if (busy)
      world.violate('promise 1', `build ${buildID} is put to sleep while it runs an activity of ${busy.workflowID}`);
  });
}

/** What must have come about once the object is at rest. */
export function unfinishedCare(world: World): string[] {
  const { object, api, deployments, intent } = world;
  const configMaps = api.list('ConfigMap');
  const isHeld = ({ metadata }: any) => !!metadata.finalizers?.length;
  const isUsed = ({ metadata }: any) => deployments.some((deployment) => refersTo(deployment, metadata.name));
  const wrong = object
    ? configMaps.filter(
        (found) =>
          !isTerminating(object) && !intent.invalid && !isTerminating(found) && isUsed(found) && !isHeld(found),
      )
    : configMaps.filter(isHeld);
  const { move, restart, message } = object?.status ?? {};
  return [
    ...wrong.map(({ metadata }) => `ConfigMap ${metadata.name} is ${object ? 'not' : 'still'} held`),
    move?.state === 'Moving' && 'the move has not ended',
    restart && !message.includes('Also') && 'a restart stands still, and the status does not say so',
    !isAutoscaled(object) &&
      deployments.some(
        (found) => isAsleep(found) && world.temporal.workflows.open.some(({ buildID }) => buildID === buildOf(found)),
      ) &&
      'a build is left asleep',
  ].filter((complaint) => typeof complaint === 'string');
}
