import { describe, test, vi } from 'vitest';
import { CASES } from '../support/bad-build-cases.ts';
import { SDKS } from '../support/bad-builds.ts';
import { useWorld } from '../support/use-world.ts';

const world = useWorld();
vi.setConfig({ maxConcurrency: 3 });

describe.concurrent.for(SDKS)('the default analysis judges a %s build that', (sdk) => {
  test.for(Object.entries(CASES).map(([name, run], index) => ({ name, run, index })))(
    '$name',
    async ({ run, index }) => {
      await run(await world.tenant(`${sdk}-${index}`), sdk);
    },
  );
});
