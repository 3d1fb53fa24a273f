import { afterAll, beforeAll, describe, test } from 'vitest';
import { CLAUSES } from '../simulation/contract/clauses.ts';
import { onModel } from '../simulation/contract/model-subject.ts';
import { startRealServer } from '../simulation/contract/real-subject.ts';
import { sceneOn } from '../simulation/contract/scene.ts';

const clauses = Object.entries(CLAUSES).map(([name, check], index) => ({ name, check, deployment: `clause-${index}` }));

describe.for(['1.29', '1.30', '1.31'] as const)("the simulation's model of Temporal %s", (release) => {
  for (const { name, check, deployment } of clauses)
    test(name, () => onModel(release, (model) => check(sceneOn(model, deployment))));
});

describe('the real server', () => {
  let server: Awaited<ReturnType<typeof startRealServer>>;
  beforeAll(async () => void (server = await startRealServer()));
  afterAll(() => server?.stop());
  for (const { name, check, deployment } of clauses) test.concurrent(name, () => check(sceneOn(server, deployment)));
});
