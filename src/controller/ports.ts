import type { KubeClient } from '../kube/client.ts';
import type { Metrics } from '../prometheus/client.ts';
import type { Clock } from '../support/clock.ts';
import type { Log } from '../support/log.ts';
import type { Credentials } from '../temporal/credentials.ts';
import type { TemporalGateway } from '../temporal/gateway.ts';
import type { Endpoint } from '../temporal/model.ts';

/** All I/O, time and randomness of the controller. */
export interface Ports {
  kube: KubeClient;
  metrics: Metrics;
  temporal: { gatewayFor(endpoint: Endpoint, credentials: Credentials): TemporalGateway };
  clock: Clock;
  log: Log;
}
