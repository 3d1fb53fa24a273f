import { expect, test } from 'vitest';
import { historyOf } from '../../../src/plugin/history.ts';
import { renderRevision } from '../../../src/render/revision.ts';
import { template, workerDeployment } from './fixtures.ts';

const revision = (buildID: string, number: number, image: string): any =>
  renderRevision(object.metadata, buildID, new Map([['default', template(image)]]), number);
const object = workerDeployment({
  targetVersion: { buildID: 'v3', status: 'Inactive' },
  currentVersion: { buildID: 'v2', status: 'Current' },
  rollout: { aborted: {} },
});

test('joins the newest revision of each build with the status, oldest first', () => {
  const revisions = [revision('v2', 10, 'mended'), revision('v1', 9, 'first'), revision('v2', 2, 'second')];
  expect(historyOf(object, revisions)).toMatchObject([
    { buildID: 'v1', status: 'Retired', images: ['first'], target: false },
    { buildID: 'v2', status: 'Current', images: ['mended'], revision: 10, aborted: false },
    { buildID: 'v3', status: 'Inactive', images: [], target: true, aborted: true },
  ]);
});

test('has the live builds when there are no revisions', () => {
  expect(historyOf(object, []).map(({ buildID }) => buildID)).toEqual(['v2', 'v3']);
});
