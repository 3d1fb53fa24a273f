const items = [{ user: 0, path: 'p', key: 'k' }];

/** A pod template with each field of Kubernetes 1.37 and 1.38, out of Go's order, and with zeros that Go keeps. */
export const NEWER_TEMPLATE = {
  spec: {
    podNetwork: 'None',
    evictionResponders: [{ priority: 0, name: 'example.com/drain' }],
    containers: [
      {
        tty: true,
        hostCgroupNamespace: false,
        securityContext: {
          cgroupOptions: { mountMode: 'Writable' },
          seccompProfile: { oci: { baseProfile: { localhostProfile: 'l', type: 'Localhost' }, ref: 'r' }, type: 'OCI' },
        },
        readinessProbe: { grpc: { mode: 'TLS', service: '', port: 2 } },
        livenessProbe: { httpGet: { protocol: 'HTTP2', port: 1 } },
        volumeMounts: [
          { bindMountOptions: ['noexec'], mountPath: '/a', name: 'a' },
          { bindMountOptions: [], mountPath: '/b', name: 'b' },
        ],
        image: 'app:v1',
        name: 'worker',
      },
    ],
    volumes: [
      { name: 'a', emptyDir: { mode: 0, medium: 'Memory' } },
      { name: 'b', secret: { defaultUser: 0, optional: true, items } },
      { name: 'c', configMap: { defaultUser: 1, optional: true, name: 'c' } },
      { name: 'd', downwardAPI: { defaultUser: 2, items: [{ user: 3, mode: 256, path: 'p' }] } },
      {
        name: 'e',
        projected: {
          defaultUser: 4,
          sources: [
            { serviceAccountToken: { user: 5, path: 't' } },
            { clusterTrustBundle: { user: 6, path: 'b' } },
            { podCertificate: { user: 7, userAnnotations: { a: 'b' }, keyType: 'ED25519', signerName: 's' } },
          ],
        },
      },
    ],
  },
};
