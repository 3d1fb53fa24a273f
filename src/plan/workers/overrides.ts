import type { Deployment as Manifest } from 'kubernetes-types/apps/v1';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { ANNOTATION } from '../../api/names.ts';
import { EVERY_OLD_BUILD } from '../../api/worker-deployment.ts';
import type { Deployment } from '../../model/deployments.ts';
import { overridden } from '../../render/override.ts';
import { PatchError } from '../../render/strategic-merge.ts';
import type { JsonMap } from '../../support/json.ts';
import { listed } from '../../support/text.ts';
import type { Context } from '../core/context.ts';
import { getsTraffic, type Version } from '../core/versions.ts';

/** What refuses a patch, such as an admission policy, may be mended without an edit of ours. */
const RECHECK_REFUSAL_MS = 64_000;

/** Read as stored, so that a mistake elsewhere in the spec does not take a hotfix away. */
export function entriesOf({ snapshot }: Context) {
  return (snapshot.object.spec?.versionOverrides ?? []).map((entry, index) => ({ ...entry, index }));
}

/** Those that apply to one group of a build: `*` first, so that a named build has the last word. */
function entriesFor(context: Context, version: Version, group: string) {
  const isOld = version !== context.target && version !== context.wanted && !getsTraffic(version);
  const inGroup = entriesOf(context).filter(({ workerGroup }) => (workerGroup ?? group) === group);
  return [...(isOld ? [EVERY_OLD_BUILD] : []), version.buildID].flatMap((name) =>
    inGroup.filter(({ buildID }) => buildID === name),
  );
}

export function patchesFor(context: Context, version: Version, group: string): JsonMap[] {
  return entriesFor(context, version, group).map(({ patch }) => patch);
}

/** A pod template with patches applied, and the annotation that lets them be undone. Null removes it. */
export interface Patched {
  template: PodTemplateSpec;
  annotations: Record<string, string | null>;
}

export interface Subject {
  version: Version;
  group: string;
  base: PodTemplateSpec;
  /** The live Deployment, or else the one that is about to be created. */
  deployment: Deployment | Manifest;
}

export interface Attempt {
  /** Absent unless the patches are known to be valid. */
  patched?: Patched;
  /** Set while the API server has not judged them. */
  unchecked?: boolean;
  /** What to tell the operator. */
  refusal?: string;
}

/**
 * Applies patches, and has the API server judge the result in a dry run. A refusal of the real write would count as a
 * failure of the rollout, and take with it whatever else that write changes.
 */
export function tryPatches(context: Context, subject: Subject, patches: JsonMap[]): Attempt {
  const { version, group, base, deployment } = subject;
  if (patches.length === 0) return { patched: { template: base, annotations: { [ANNOTATION.override]: null } } };
  const refusing = (problem: string) => {
    const fields = listed(entriesFor(context, version, group).map(({ index }) => `spec.versionOverrides[${index}]`));
    return `${fields || 'the last override'} cannot be applied to Deployment ${deployment.metadata?.name}: ${problem}`;
  };
  let template: PodTemplateSpec;
  try {
    template = overridden(base, patches);
  } catch (error) {
    return {
      refusal: refusing(error instanceof PatchError ? error.message : 'a field of the patch has the wrong type'),
    };
  }
  const annotations = { [ANNOTATION.override]: JSON.stringify({ patches, base }) };
  const uid = deployment.metadata?.uid;
  const trial = uid
    ? { metadata: { annotations }, spec: { selector: {}, template } }
    : withPatched(deployment, { template, annotations });
  const { known, value, fault } = context.facts.ask(
    'refusal',
    { deployment: trial, uid },
    { everyMs: RECHECK_REFUSAL_MS },
  );
  if (!known) {
    const refusal = fault && refusing(`the API server does not say whether it is valid: ${fault.message}`);
    return { unchecked: true, refusal };
  }
  return value === undefined ? { patched: { template, annotations } } : { refusal: refusing(value) };
}

function withPatched(manifest: Manifest, { template, annotations }: Patched): Manifest {
  const override = annotations[ANNOTATION.override];
  if (!override || !manifest.spec) return manifest;
  return {
    ...manifest,
    metadata: {
      ...manifest.metadata,
      annotations: { ...manifest.metadata?.annotations, [ANNOTATION.override]: override },
    },
    spec: { ...manifest.spec, template },
  };
}

/** A Deployment that is about to be created, with its overrides. There is none until it is known whether they are valid. */
export function overriddenManifest(
  context: Context,
  version: Version,
  group: string,
  manifest: Manifest,
): { deployment?: Manifest; refusal?: string } {
  const subject = { version, group, base: manifest.spec?.template ?? {}, deployment: manifest };
  const { patched, unchecked, refusal } = tryPatches(context, subject, patchesFor(context, version, group));
  if (unchecked) return { refusal };
  // Workers without the hotfix serve more workflows than no workers.
  return { deployment: patched ? withPatched(manifest, patched) : manifest, refusal };
}
