import { join } from 'node:path';
import { messageOf } from '../support/errors.ts';
import { COLLECT_LESS_OFTEN } from './servers/server.ts';
import type { Supervisor } from './supervisor.ts';

/** Resolves to standard output. Rejects with standard error in the message. The deadline is 60 s unless given. */
export type Kubectl = (args: string[], options?: { input?: string; timeoutMs?: number }) => Promise<string>;

export function kubectlFor(supervisor: Supervisor, program: string, directory: string, kubeconfig: string): Kubectl {
  const env = {
    KUBECONFIG: kubeconfig,
    KUBECACHEDIR: join(directory, 'kubectl-cache'),
    KUBERC: 'off',
    ...COLLECT_LESS_OFTEN,
  };
  return async (args, { input, timeoutMs = 60_000 } = {}) => {
    try {
      return await supervisor.run({ command: [program, ...args], env }, { input, timeoutMs });
    } catch (error) {
      throw new Error(`kubectl ${args.join(' ')} ${messageOf(error)}`);
    }
  };
}

/** Applies CRDs first and waits until they are served, so that the other manifests may use their kinds. */
export async function applyManifests(kubectl: Kubectl, manifests: object[]): Promise<void> {
  const asInput = (items: object[]) => ({ input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
  const definitions = manifests.filter(isDefinition);
  const others = manifests.filter((manifest) => !isDefinition(manifest));
  if (definitions.length > 0) {
    // A client-side apply would store each large schema a second time, in an annotation.
    await kubectl(['apply', '--server-side', '--validate=false', '--filename=-'], asInput(definitions));
    await waitUntilEstablished(kubectl);
  }
  if (others.length > 0) await kubectl(['apply', '--filename=-'], asInput(others));
}

function isDefinition(manifest: object): boolean {
  return 'kind' in manifest && manifest.kind === 'CustomResourceDefinition';
}

async function waitUntilEstablished(kubectl: Kubectl): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      await kubectl(['wait', '--for=condition=Established', '--timeout=30s', 'customresourcedefinitions', '--all']);
      return;
    } catch (error) {
      // `kubectl wait` fails at once on a CRD so new that its conditions are still null.
      if (attempt === 10 || !messageOf(error).includes('accessor error')) throw error;
    }
  }
}
