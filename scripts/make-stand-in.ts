// Makes the stand-in base for every architecture, to rehearse a release where no image registry can be reached.
import { ARCHITECTURES } from './image/buildah.ts';
import { makeStandIn, STAND_IN } from './image/stand-in.ts';

makeStandIn(ARCHITECTURES);
console.log(`Made ${STAND_IN}. Pass it to the release's build as --base.`);
