import { startWebhook } from './webhook.ts';

/**
 * A mutating webhook that refuses everything, giving the API server's own request as the reason. That shows how the
 * server serialises an object before it validates it or drops the fields of disabled features.
 */
export const startAdmissionTap = () => startWebhook((_, review) => ({ allowed: false, status: { message: review } }));
