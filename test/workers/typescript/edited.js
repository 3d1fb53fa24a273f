import { workflowInfo } from '@temporalio/workflow';
import { runOrder } from './order.js';

export const order = () => runOrder(workflowInfo().workflowId.split('/')[0]);
