import { randomUUID } from 'node:crypto';
import type { ClusterRole } from 'kubernetes-types/rbac/v1';
import type { KubeClient } from '../../kube/client.ts';
import type { Stored } from '../../kube/objects.ts';
import { configMaps, resource } from '../../kube/resources.ts';
import { COLLECT_LESS_OFTEN, type ServerSpec } from './server.ts';

const CONTROLLERS = [
  'deployment-controller',
  'replicaset-controller',
  'garbage-collector-controller',
  'namespace-controller',
  'serviceaccount-controller',
  'resourcequota-controller',
  'clusterrole-aggregation-controller',
];

const clusterRoles = resource<Stored<ClusterRole>>('rbac.authorization.k8s.io/v1', 'ClusterRole', 'clusterroles');
const CANARY = { namespace: 'kube-system', name: 'sandbox-garbage' };

export function controllerManagerSpec(program: string, kubeconfig: string, kube: KubeClient): ServerSpec {
  let canaryPlaced = false;
  return {
    name: 'kube-controller-manager',
    command: [
      program,
      `--kubeconfig=${kubeconfig}`,
      `--controllers=${CONTROLLERS.join(',')}`,
      '--use-service-account-credentials',
      // After a restart it would wait for its own old lease to run out.
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=1000',
      '--kube-api-burst=2000',
    ],
    env: COLLECT_LESS_OFTEN,
    // The garbage collector is the last to start work, so collecting an object with no owner shows that all are up.
    async check() {
      if (!canaryPlaced) {
        const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'absent', uid: randomUUID() }];
        await kube.create(configMaps, { namespace: CANARY.namespace }, { metadata: { ...CANARY, ownerReferences } });
        canaryPlaced = true;
      }
      if (await kube.get(configMaps, CANARY)) throw new Error('the garbage collector is not running');
      const role = await kube.get(clusterRoles, { name: 'admin' });
      if (!role?.rules?.length) throw new Error('cluster roles are not aggregated');
      // The next start needs a new one.
      canaryPlaced = false;
    },
  };
}
