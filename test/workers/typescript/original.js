import { runOrder } from './order.js';

export const order = () => runOrder('same');
export const legacy = order;
