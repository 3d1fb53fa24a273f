import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import type { z } from 'zod';
import { isDeeperThan } from '../support/json.ts';

// CEL can measure neither size nor nesting, so only the controller and lint check these. docs/reference/limits.md lists them.

const KIB = 1024;
/** The API server stores 10,000 levels, which is more than `JSON.stringify` has stack for. */
const MOST_LEVELS = 64;
/** Leaves room for the status in the 1.5 MiB that etcd stores. */
const SPEC_KIB = 1024;
/** In base64, and doubled by the API server's defaults, they still fit one ControllerRevision. */
const POD_TEMPLATES_KIB = 512;
/** For the variables and mounts that each container is given. */
const CONTAINER_KIB = 2;

const PATCH_KIB = 64;

const TOO_DEEP = `is nested more than ${MOST_LEVELS} levels deep; flatten it`;

const kibOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value) ?? '') / KIB;
const tooLarge = (kib: number, mostKib: number) => `${Math.ceil(kib)} KiB as JSON, and the limit is ${mostKib} KiB`;

/** Bounds a field that may hold anything. `fix` says how to make it smaller. */
export function bounded<S extends z.ZodType>(schema: S, mostKib: number, fix: string): S {
  return schema.superRefine((value, context) => {
    const problem = excessOf(value, mostKib, fix);
    if (problem) context.addIssue(problem);
  });
}

function excessOf(value: unknown, mostKib: number, fix: string): string | undefined {
  if (isDeeperThan(value, MOST_LEVELS)) return TOO_DEEP;
  const kib = kibOf(value);
  return kib > mostKib ? `is ${tooLarge(kib, mostKib)}; ${fix}` : undefined;
}

/** Not part of the schema, because a bad override must not hold up the rollout. */
export function excessOfPatch(patch: unknown): string | undefined {
  return excessOf(patch, PATCH_KIB, 'move large values to a ConfigMap');
}

interface Pods {
  template?: PodTemplateSpec;
  selector?: object;
}

interface Spec extends Pods {
  deployment?: Pods;
  workerGroups?: { deployment: Pods }[];
}

/**
 * The limits on a WorkerDeployment's spec as a whole. They are not part of `podTemplate()`, which also reads saved
 * builds: those must come back whatever their size.
 */
export function checkSpecSize(spec: Spec, context: z.RefinementCtx): void {
  // One of them may be a field that is too deep to measure.
  if (context.issues.length > 0) return;
  const refuse = (path: PropertyKey[], message: string) => context.addIssue({ code: 'custom', path, message });
  const places = placesOfPods(spec);
  for (const { path, pods } of places) {
    for (const field of ['template', 'selector'] as const)
      if (isDeeperThan(pods[field], MOST_LEVELS)) return refuse([...path, field], TOO_DEEP);
  }

  const podsKib = places.reduce((sum, { pods }) => sum + renderedKib(pods.template), 0);
  if (podsKib > POD_TEMPLATES_KIB) {
    return refuse(
      spec.workerGroups ? ['workerGroups'] : [...(places[0]?.path ?? []), 'template'],
      `a build's pod templates, with ${CONTAINER_KIB} KiB added for each container, are ${tooLarge(podsKib, POD_TEMPLATES_KIB)}; move large values to a ConfigMap, or use fewer containers`,
    );
  }
  const kib = kibOf({ ...spec, versionOverrides: undefined });
  if (kib > SPEC_KIB)
    refuse([], `is ${tooLarge(kib, SPEC_KIB)}; move gate inputs and other large values to ConfigMaps`);
}

function placesOfPods(spec: Spec): { path: PropertyKey[]; pods: Pods }[] {
  if (spec.workerGroups)
    return spec.workerGroups.map(({ deployment }, index) => ({
      path: ['workerGroups', index, 'deployment'],
      pods: deployment,
    }));
  return [spec.deployment ? { path: ['deployment'], pods: spec.deployment } : { path: [], pods: spec }];
}

function renderedKib(template: PodTemplateSpec | undefined): number {
  const { containers, initContainers } = template?.spec ?? {};
  return kibOf(template) + CONTAINER_KIB * ((containers?.length ?? 0) + (initContainers?.length ?? 0));
}
