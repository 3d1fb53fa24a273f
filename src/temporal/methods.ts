import type { temporal } from '@temporalio/proto';

export const SERVICE_PACKAGE = 'temporal.api.workflowservice.v1';

/** The methods of Temporal's WorkflowService that we call. After adding one, run `npm run generate`. */
export const METHODS = [
  'countWorkflowExecutions',
  'createWorkerDeployment',
  'createWorkerDeploymentVersion',
  'deleteWorkerDeployment',
  'deleteWorkerDeploymentVersion',
  'describeNamespace',
  'describeTaskQueue',
  'describeWorker',
  'describeWorkerDeployment',
  'describeWorkerDeploymentVersion',
  'describeWorkflowExecution',
  'getWorkflowExecutionHistory',
  'getWorkflowExecutionHistoryReverse',
  'listWorkerDeployments',
  'listWorkers',
  'listWorkflowExecutions',
  'setWorkerDeploymentCurrentVersion',
  'setWorkerDeploymentManager',
  'setWorkerDeploymentRampingVersion',
  'startWorkflowExecution',
  'terminateWorkflowExecution',
  'updateWorkerDeploymentVersionMetadata',
  'updateWorkflowExecutionOptions',
] as const;

export type Method = (typeof METHODS)[number];
export type WorkflowService = Pick<temporal.api.workflowservice.v1.WorkflowService, Method>;

/** The name that a method has in the protocol. Its messages have that name, with `Request` and `Response` after it. */
export const rpcNameOf = (method: Method) => method.charAt(0).toUpperCase() + method.slice(1);

/** The messages that come with an error. */
export const ERROR_MESSAGES = {
  status: 'google.rpc.Status',
  resourceExhausted: 'temporal.api.errordetails.v1.ResourceExhaustedFailure',
};
