import { isDeepStrictEqual } from 'node:util';
import { ENV } from '../../../src/api/names.ts';
import { injectedValue } from '../../../src/render/pod-template.ts';
import { buildOf, type World } from '../world.ts';
import { groupsOf, type Moments } from './moments.ts';

const imageIn = ({ template }: any): string => template.spec.containers[0].image;
const addressIn = ({ template }: any) => injectedValue(template, ENV.address);
const overrideOf = ({ metadata }: any) => metadata.annotations?.['shiftboss/override'];

/** Promise 4: across restarts and upgrades a template keeps its build ID, and pods are replaced only when asked. */
export function checkRestarts(world: World, moments: Moments) {
  const buildByImage = new Map<string, string>();
  world.api.listeners.add(({ kind, before, after }) => {
    if (!world.controllerIsActing || !after) return;
    if (kind === 'WorkerDeployment' && before.spec !== after.spec)
      world.violate('promise 4', 'the controller wrote a spec');
    if (kind !== 'Deployment') return;

    const [image, buildID] = [imageIn(after.spec), buildOf(after)];
    if (!world.setup.customBuildIDs && after.spec.template.spec.containers[0].name !== 'workflows') {
      if ((buildByImage.get(image) ?? buildID) !== buildID)
        world.violate('promise 4', `${image} was build ${buildByImage.get(image)}, and is now ${buildID}`);
      buildByImage.set(image, buildID);
    }
    if (!before || isDeepStrictEqual(before.spec.template, after.spec.template)) return;
    if (addressIn(before.spec) !== addressIn(after.spec) && image === imageIn(before.spec)) return;
    const asksFor = (object: any) =>
      image === imageIn(before.spec)
        ? object?.status.restart?.builds.includes(buildID) || overrideOf(before) !== overrideOf(after)
        : object?.spec.workerOptions.unsafeCustomBuildID === buildID &&
          groupsOf(object).some(([, deployment]) => imageIn(deployment) === image);
    if (!moments.some(({ object }) => asksFor(object)))
      world.violate('promise 4', `the pods of Deployment ${after.metadata.name} are replaced unasked`);
  });
}
