// Only fields and values that Temporal's Go controller accepts too.

/** The shortest step that it allows. */
export const STEP_MS = 30_000;

export interface Policy {
  /** One step at 50%, instead of all at once. */
  ramped?: boolean;
  /** The old build's Deployment stays, at zero, instead of going as soon as it has drained. */
  lingering?: boolean;
  /** Which comes first, by how long. By default a pod is ready and polling at once. */
  start?: { first: 'polling' | 'ready'; byMs: number };
}

export function specOf(name: string, tag: string, { ramped, lingering, start }: Policy) {
  return {
    workerOptions: { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' },
    replicas: 1,
    template: podTemplate(name, tag, start),
    rollout: ramped
      ? { strategy: 'Progressive', steps: [{ rampPercentage: 50, pauseDuration: `${STEP_MS / 1000}s` }] }
      : { strategy: 'AllAtOnce' },
    sunset: { scaledownDelay: '0s', deleteDelay: lingering ? '24h' : '0s' },
  };
}

/** Of an ordinary size, since a controller holds several copies of it. With no command, the sandbox polls in its place. */
function podTemplate(name: string, tag: string, start: Policy['start']) {
  const lateStart = start?.first === 'ready' ? [{ name: 'STAND_IN_START_MS', value: String(start.byMs) }] : [];
  const probe = { tcpSocket: { port: 9090 }, initialDelaySeconds: Math.ceil((start?.byMs ?? 0) / 1000) };
  const settings = Array.from({ length: 10 }, (_, index) => ({
    name: `SERVICE_${index}_URL`,
    value: `https://service-${index}.${name}.example.com`,
  }));
  return {
    metadata: { labels: { 'app.kubernetes.io/name': name, 'app.kubernetes.io/component': 'worker' } },
    spec: {
      containers: [
        {
          name: 'worker',
          image: `registry.example.com/${name}:${tag}`,
          env: [...settings, ...lateStart],
          readinessProbe: start?.first === 'polling' ? probe : undefined,
          ports: [{ name: 'metrics', containerPort: 9090 }],
          resources: { requests: { cpu: '100m', memory: '256Mi' }, limits: { memory: '512Mi' } },
          securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true },
        },
      ],
    },
  };
}
