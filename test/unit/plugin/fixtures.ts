export const NOW = Date.parse('2030-01-01T12:00:00Z');
export const at = (seconds: number) => new Date(NOW + seconds * 1000).toISOString();

export const template = (image: string) => ({ spec: { containers: [{ name: 'worker', image }] } });

export function workerDeployment(status: object, spec: object = {}, metadata: object = {}): any {
  return {
    metadata: { name: 'orders', namespace: 'shop', uid: 'u1', resourceVersion: '1', generation: 2, ...metadata },
    spec: { deployment: { template: template('orders:v2') }, ...spec },
    status: { observedGeneration: 2, ...status },
  };
}

export function deployment(buildID: string, ready: number, wanted = ready, group?: string): any {
  return {
    metadata: { labels: { 'temporal.io/build-id': buildID, 'temporal.io/worker-group': group } },
    spec: { replicas: wanted, template: template(`orders:${buildID}`) },
    status: { replicas: wanted, updatedReplicas: wanted, readyReplicas: ready },
  };
}

/** Retitles the window, clears the screen in its 8-bit form, returns the carriage, and reverses the text. */
export const HOSTILE = 'a\u001b]0;title\u0007b\u009b2Jc\rd\u202ee\u007f\nf';
export const CONTROL = /[^\P{Cc}\n]|\p{Bidi_Control}/u;
