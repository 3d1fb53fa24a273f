import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { DEFAULT_GROUP } from '../api/names.ts';
import { fnv1a32, sha256Hex } from '../support/hash.ts';
import { memoised } from '../support/memo.ts';
import { compareBytewise, goString } from './go-json.ts';
import { parseImage } from './image.ts';
import { templateJson } from './template-json.ts';

/** The ungrouped spec forms are one group, named `default`. */
export interface GroupTemplate {
  name: string;
  template: PodTemplateSpec;
}

/** A build ID is a label value. */
const MAX_LENGTH = 63;
const GROUPED_HASH_LENGTH = 10;
const TIEBREAK_LENGTH = 6;
/** What the digits 0 to 9 of the short hash are written as. */
const SHORT_HASH_ALPHABET = '456789bcdf';

/** The value of the pod annotation `temporal.io/pod-template-spec-hash`. */
export const templateHash = memoised((template: PodTemplateSpec) => sha256Hex(templateJson(template)));

/** The full hash of a build: equal only for the same templates in the same groups. Ungrouped, it is `templateHash`. */
export function buildHash(groups: GroupTemplate[]): string {
  const template = ungroupedTemplate(groups);
  if (template) return templateHash(template);
  const members = byName(groups).map(
    (group) => `{"name":${goString(group.name)},"template":${templateJson(group.template)}}`,
  );
  return sha256Hex(`[${members.join(',')}]`);
}

/** The ID that Temporal's Go controller gives these templates. */
export function computedBuildID(groups: GroupTemplate[]): string {
  return buildID(groups, '');
}

/** The ID for templates whose computed ID already belongs to different ones. */
export function disambiguatedBuildID(groups: GroupTemplate[]): string {
  // Grouped builds that collide agree on the start of the full hash, so only what follows tells them apart.
  const start = ungroupedTemplate(groups) ? 0 : GROUPED_HASH_LENGTH;
  return buildID(groups, `-${buildHash(groups).slice(start, start + TIEBREAK_LENGTH)}`);
}

function buildID(groups: GroupTemplate[], tiebreak: string): string {
  const template = ungroupedTemplate(groups);
  const hash = (template ? shortHash(template) : buildHash(groups).slice(0, GROUPED_HASH_LENGTH)) + tiebreak;
  const image = byName(groups)[0]?.template.spec?.containers?.[0]?.image;
  // With no image the short hash is padded to ten digits, in its own alphabet.
  if (!image) return template ? `444444${hash}` : hash;
  const prefix = firstBytes(imagePrefix(image), MAX_LENGTH - hash.length - 1);
  return `${prefix}-${hash}`.replace(/[^a-zA-Z0-9._-]+/g, '-').replace(/^[._-]+/, '');
}

function ungroupedTemplate([first, ...others]: GroupTemplate[]): PodTemplateSpec | undefined {
  return first?.name === DEFAULT_GROUP && others.length === 0 ? first.template : undefined;
}

function byName(groups: GroupTemplate[]): GroupTemplate[] {
  return groups.toSorted((a, b) => compareBytewise(a.name, b.name));
}

function shortHash(template: PodTemplateSpec): string {
  const digits = String(fnv1a32(templateJson(template)) % 10_000).padStart(4, '0');
  return digits.replace(/\d/g, (digit) => SHORT_HASH_ALPHABET.charAt(Number(digit)));
}

function imagePrefix(image: string): string {
  const reference = parseImage(image);
  return reference ? (reference.tag ?? reference.digestHex ?? reference.path) : image;
}

/** Go cuts strings by bytes, also in the middle of a character. */
function firstBytes(text: string, count: number): string {
  return Buffer.from(text).toString('latin1', 0, count);
}
