import type { ResourceTemplate } from '../api/resource-template.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import type { Deployment } from '../model/deployments.ts';

/** The objects that the view of one worker is made from. A list is absent when the user may not read it. */
export interface Sources {
  object: WorkerDeployment;
  deployments?: Deployment[];
  templates?: ResourceTemplate[];
}
