import { DEFAULT_GROUP } from '../api/names.ts';
import { sha256Hex } from '../support/hash.ts';

const MAX_LABEL_VALUE_LENGTH = 63;
/** Leaves room, within 63 characters, for the two suffixes that Kubernetes adds to name a pod. */
const MAX_DEPLOYMENT_NAME_LENGTH = 47;

export function dnsName(text: string): string {
  return text.replace(/[^a-zA-Z0-9-]+/g, '-').toLowerCase();
}

/** The value of the label `temporal.io/deployment-name`. */
export function nameLabelValue(workerDeploymentName: string): string {
  return dnsName(workerDeploymentName).slice(0, MAX_LABEL_VALUE_LENGTH);
}

/** Several WorkerDeployments can use one ConfigMap or Secret, so each has a finalizer of its own. */
export function holdFinalizer(workerDeploymentName: string): string {
  return `held-by.shiftboss/${nameLabelValue(workerDeploymentName).replace(/-+$/, '')}`;
}

/** The name that Temporal's Go controller gives this Deployment. Different builds can get the same one. */
export function deploymentName(workerDeploymentName: string, group: string, buildID: string): string {
  if (group !== DEFAULT_GROUP) {
    const parts = [workerDeploymentName, group, buildID];
    return withHashSuffix(parts, sha256Hex(parts.join('/')).slice(0, 8));
  }
  const full = `${workerDeploymentName}-${buildID}`;
  if (full.length <= MAX_DEPLOYMENT_NAME_LENGTH) return dnsName(full);
  return dnsName([workerDeploymentName, buildID, sha256Hex(full)].map((part) => part.slice(0, 10)).join('-'));
}

/** For when the usual name is taken. Another salt gives another name. */
export function fallbackDeploymentName(
  workerDeploymentName: string,
  group: string,
  buildID: string,
  salt: string,
): string {
  const parts = group === DEFAULT_GROUP ? [workerDeploymentName, buildID] : [workerDeploymentName, group, buildID];
  // Hashed as a list, so that `a-b` with `c` differs from `a` with `b-c`.
  return withHashSuffix(parts, sha256Hex(JSON.stringify([...parts, salt])).slice(0, 10));
}

function withHashSuffix(parts: string[], hash: string): string {
  const stem = dnsName(parts.join('-')).slice(0, MAX_DEPLOYMENT_NAME_LENGTH - hash.length - 1);
  return `${stem.replace(/-+$/, '')}-${hash}`;
}
