import { testRollouts } from '../support/rollout-kinds.ts';

testRollouts(1_000);
