import { testRollouts } from '../support/rollout-kinds.ts';

// `npm run test:slow` plays 1,000 of each.
testRollouts(30);
