import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { KubeClient } from '../kube/client.ts';
import type { ObjectName } from '../kube/objects.ts';
import type { QueueObserver } from '../kube/queue.ts';
import type { Post } from '../notify/post.ts';
import type { Prometheus } from '../prometheus/client.ts';
import type { Clock } from '../support/clock.ts';
import type { Log } from '../support/log.ts';
import type { Credentials } from '../temporal/credentials.ts';
import type { TemporalGateway } from '../temporal/gateway.ts';
import type { Endpoint } from '../temporal/model.ts';
import type { Crowd } from './crowd.ts';

/** What the controller tells its own metrics. */
export interface Telemetry {
  queue(name: string, concurrency: number): QueueObserver;
  /** The objects that this process is in charge of. */
  expose(objects: () => WorkerDeployment[]): void;
  track(object: ObjectName): void;
  /** An Event on the object, so long after its rollout began. */
  event(object: ObjectName, reason: string, rolloutMs: number): void;
  /** One attempt to deliver a notification. */
  notification(destination: string, delivered: boolean): void;
  forget(object: ObjectName): void;
}

/** The files in the controller's own pod. */
export interface Files {
  /** Undefined when there is no such file. */
  read(path: string): Promise<string | undefined>;
  /** Where its projected ServiceAccount token is, if it has one. */
  tokenPath?: string;
}

/** All I/O, time and randomness of the controller. */
export interface Ports {
  kube: KubeClient;
  prometheus: Prometheus;
  post: Post;
  files: Files;
  telemetry: Telemetry;
  /** How busy the whole process is. */
  crowd: Pick<Crowd, 'noteChange' | 'patienceMs'>;
  /** The only ones that may be listed and watched. All when absent. */
  namespaces?: string[];
  temporal: { gatewayFor(endpoint: Endpoint, credentials: Credentials): TemporalGateway };
  /** The API server's time. `skewMs` is how far that is ahead of this process's own. */
  clock: Clock & { readonly skewMs?: number };
  log: Log;
}
