import { sleep } from '../../../src/support/clock.ts';
import { WriteSpacer } from '../../../src/temporal/write-spacer.ts';
import { seededRandom } from '../../support/seeded.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';
import { type Link, modelGateway } from '../model/temporal-gateway.ts';
import { type Release, TemporalServer } from '../model/temporal-server.ts';
import { SERVER, type Subject } from './subject.ts';

/** Runs the work on a model of its own, and moves the clock for as long as it takes. */
export async function onModel(release: Release, work: (subject: Subject) => Promise<void>) {
  const clock = new VirtualClock(Date.parse('2026-01-01T00:00:00Z'), seededRandom(1));
  const server = new TemporalServer(clock, { ...SERVER, release, visibilityLagMs: 200 });
  const link: Link = ({ waitMs = 0 }, answer) => sleep(clock, Math.max(waitMs, 10)).then(answer);
  let done = false;
  const working = work({
    traits: { createsVersions: release === '1.31', before130: release === '1.29', reopensDrained: release === '1.30' },
    gateway: (identity) => modelGateway(server, { identity, clock, link, spacer: new WriteSpacer(clock) }),
    poll: (version, queues) => server.pollers.start({ ...version, identity: 'worker' }, queues),
    terminate: async (workflowID) => server.workflows.close(server.workflows.latest(workflowID)!, 'Terminated'),
    makeUndeletable: async (version) => void (server.version(version)!.undeletable = true),
    now: clock.now,
    sleep: (ms) => sleep(clock, ms),
  }).finally(() => (done = true));
  await Promise.all([working, clock.advance(3_600_000, () => done)]);
}
