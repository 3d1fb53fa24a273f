import { LABEL } from '../../src/api/names.ts';
import { WatchCache } from '../../src/kube/cache.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { deployments } from '../../src/kube/resources.ts';
import { workerDeployments } from '../../src/model/resources.ts';
import { systemClock } from '../../src/support/clock.ts';
import { createLog } from '../../src/support/log.ts';
import type { Stop } from './judge.ts';

/** Watches the API server directly until the signal aborts. Returns a list that grows by each build that is stopped. */
export function watchCluster(kube: KubeClient, signal: AbortSignal, note: (line: string) => void): Stop[] {
  const stops: Stop[] = [];
  const ports = { kube, clock: systemClock, log: createLog('silent') };
  void new WatchCache({
    ...ports,
    resource: deployments,
    onChange(before, after) {
      const [had, has] = [before, after].map((state) =>
        state?.metadata.deletionTimestamp ? 0 : state?.spec?.replicas,
      );
      const build = (after ?? before)?.metadata.labels?.[LABEL.buildID] ?? '';
      if (had !== has) note(`Deployment of ${build}: ${has === undefined ? 'gone' : `replicas ${has}`}`);
      if (had && !has) stops.push({ build, at: Date.now() });
    },
  }).run(signal);
  void new WatchCache({
    ...ports,
    resource: workerDeployments,
    onChange(before, after) {
      const { phase, message } = after?.status ?? {};
      if (phase && message !== before?.status?.message) note(`${phase}: ${message}`);
    },
  }).run(signal);
  return stops;
}
