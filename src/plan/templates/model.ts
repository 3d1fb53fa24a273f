import type { OwnerReference } from 'kubernetes-types/meta/v1';
import type { TemplateSettings, TypeName } from '../../api/allowed-resources.ts';
import { ANNOTATION } from '../../api/names.ts';
import type { CopyEntry, ResourceTemplate } from '../../api/resource-template.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import { controllerOf, type KubeObject } from '../../kube/objects.ts';
import type { Deployment, Revision } from '../../model/deployments.ts';
import type { CopyManifest } from '../../render/copy.ts';

export type Copy = KubeObject & TypeName & { status?: unknown };

export interface CopyFault {
  message: string;
  /** It stays until a person mends something. */
  lasting: boolean;
  /** The API server will not let us delete the copy. */
  deletionRefused?: boolean;
}

/** One kind that the template makes, or made. */
export type KindReading = { type: TypeName } & (
  | { outcome: 'read'; plural: string; copies: Copy[] }
  | { outcome: 'notServed' | 'clusterScoped' }
  | { outcome: 'failed'; fault: CopyFault }
);

export interface Workers {
  /** Absent when it does not exist. Its orphaned Deployments may. */
  object?: WorkerDeployment;
  deployments: Deployment[];
  revisions: Revision[];
}

/** Everything that one pass over a WorkerResourceTemplate decides from. */
export interface TemplateSnapshot {
  now: number;
  settings: TemplateSettings;
  template: ResourceTemplate;
  workers: Workers;
  kinds: KindReading[];
}

export interface TemplateProblem {
  reason:
    | 'InvalidTemplate'
    | 'KindNotAllowed'
    | 'KindNotFound'
    | 'WorkerDeploymentNotFound'
    | 'WorkerGroupNotFound'
    | 'ApplyFailed';
  message: string;
  /** What is missing may be next in the same apply, or the fault may pass. */
  mayPass: boolean;
}

/** One copy that exists or should, and what is done about it. */
export interface CopyPlan {
  type: TypeName;
  name: string;
  buildID: string;
  group: string;
  live?: Copy;
  reported?: CopyEntry;
  /** Present when the copy is to match the template. */
  manifest?: CopyManifest;
  action?: 'create' | 'update' | 'repair' | 'delete' | 'release';
  /** Its kind cannot be read, so `reported` is all that we know. */
  unreadable?: CopyFault;
}

export interface TemplatePlan {
  snapshot: TemplateSnapshot;
  /** A change to the template's own metadata. It gets a pass of its own. */
  metadata?: { finalizers?: string[]; ownerReferences?: OwnerReference[] };
  copies: CopyPlan[];
  problem?: TemplateProblem;
  /** Worth telling, but no fault. */
  remarks: { reason: string; message: string }[];
  /** Set while the template is being deleted and its copies are not. */
  keptFor?: string;
  wakeAt?: number;
}

/** Ours by owner, or released by a template of this name. A mere match of name and labels is somebody else's. */
export function isCopyOf({ metadata }: ResourceTemplate, object: KubeObject): boolean {
  const owner = controllerOf(object);
  return owner ? owner.uid === metadata.uid : object.metadata.annotations?.[ANNOTATION.copyOf] === metadata.name;
}
