import fc from 'fast-check';
import type { PodTemplateSpec } from 'kubernetes-types/core/v1';
import { describe, expect, it } from 'vitest';
import { buildHash, computedBuildID, disambiguatedBuildID, templateHash } from '../../../src/render/build-id.ts';
import { sha256Hex } from '../../../src/support/hash.ts';

const HEX = '0123456789abcdef'.repeat(4);
const ungrouped = (template: PodTemplateSpec) => [{ name: 'default', template }];
const running = (image?: string): PodTemplateSpec => ({ spec: { containers: [{ name: 'w', image }] } });
const withN = (value: string): PodTemplateSpec => ({
  spec: { containers: [{ name: 'w', image: 'app:v1', env: [{ name: 'N', value }] }] },
});

describe('an ungrouped build ID', () => {
  it('is the one that the Go controller computes', () => {
    const nginx = { metadata: { name: 'test-pod' }, spec: { containers: [{ name: 'main', image: 'nginx:latest' }] } };
    expect(computedBuildID(ungrouped(nginx))).toBe('latest-8bbc');
    expect(computedBuildID(ungrouped({ spec: { containers: [{ name: 'main' }] } }))).toBe('444444c894');
  });

  it.each([
    [`app:V1.2_rc@sha256:${HEX}`, 'V1.2_rc-'],
    [`app@sha256:${HEX}`, `${HEX.slice(0, 58)}-`],
    ['docker.io/library/busybox', 'library-busybox-'],
    ['team/app', 'app-'],
    ['this.is.my_weird/image', 'this.is.my_weird-image-'],
    ['app:_v1', 'v1-'],
    ['Not An/Image:v1', 'Not-An-Image-v1-'],
    ['???', ''],
    [`${'é'.repeat(28)}abcdef`, 'ab-'],
  ])('for the image %s starts with %j', (image, prefix) => {
    expect(computedBuildID(ungrouped(running(image))).slice(0, -4)).toBe(prefix);
  });

  it('exists for a template with no containers', () => {
    expect(computedBuildID(ungrouped({}))).toMatch(/^444444[4-9bcdf]{4}$/);
  });
});

describe('a grouped build ID', () => {
  const a = { name: 'a', template: running('app:v1') };
  const b = { name: 'b', template: running('app:v2') };

  it('is the one that the Go controller computes, in any order of groups', () => {
    expect(computedBuildID([a, b])).toBe('v1-e0aa1615df');
    expect(computedBuildID([b, a])).toBe('v1-e0aa1615df');
  });

  it('changes with the name of a group, and never equals the ungrouped one', () => {
    const ids = ['default', 'a', 'b'].map((name) => computedBuildID([{ ...a, name }]));
    expect(new Set(ids).size).toBe(3);
  });

  it('cuts the prefix to 52 characters, and has none without an image', () => {
    expect(computedBuildID([{ name: 'a', template: running(`app:${'v'.repeat(99)}`) }])).toMatch(
      /^v{52}-[0-9a-f]{10}$/,
    );
    expect(computedBuildID([{ name: 'a', template: running() }, b])).toMatch(/^[0-9a-f]{10}$/);
  });

  it('is disambiguated by digits of the full hash that it does not hold already', () => {
    expect(disambiguatedBuildID([a, b])).toBe(`v1-e0aa1615df-${buildHash([a, b]).slice(10, 16)}`);
  });
});

describe('colliding templates', () => {
  it('share a computed ID, but not a full hash or a disambiguated ID', () => {
    for (const template of [withN('26'), withN('187')]) {
      expect(computedBuildID(ungrouped(template))).toBe('v1-cb7d');
      expect(disambiguatedBuildID(ungrouped(template))).toBe(`v1-cb7d-${templateHash(template).slice(0, 6)}`);
    }
    expect(disambiguatedBuildID(ungrouped(withN('26')))).not.toBe(disambiguatedBuildID(ungrouped(withN('187'))));
  });
});

it('hashes with SHA-256', () => {
  expect(sha256Hex('temporal:7233')).toBe('bd437636002ac3e9058baa1583ae546b5fb693f4175b7d66449b1f9002250b82');
  expect(templateHash({})).toBe(sha256Hex('{"metadata":{},"spec":{"containers":null}}'));
  expect(buildHash(ungrouped({}))).toBe(templateHash({}));
});

it('gives two different valid label values for any image', () => {
  const images = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 100, size: 'max' }),
    fc.stringMatching(/^app:[\w.-]{1,128}$/, { size: 'max' }),
  );
  fc.assert(
    fc.property(images, fc.constantFrom('default', 'a'), (image, name) => {
      const groups = [{ name, template: running(image) }];
      const ids = [computedBuildID(groups), disambiguatedBuildID(groups)];
      for (const id of ids) expect(id).toMatch(/^[a-zA-Z0-9][\w.-]{0,61}[a-zA-Z0-9]$/);
      expect(ids[0]).not.toBe(ids[1]);
    }),
    { seed: 20_260_807, numRuns: 1000 },
  );
});
