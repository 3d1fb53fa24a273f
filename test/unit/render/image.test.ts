import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseImage } from '../../../src/render/image.ts';

const SEEDED = { seed: 20_260_807, numRuns: 3000 };
const HEX = '0123456789abcdef'.repeat(4);

// The grammar as one expression, which is safe on short text.
const LABEL = '[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?';
const REGISTRY = `(?:${LABEL}(?:\\.${LABEL})*|\\[[a-fA-F0-9:]+\\])(?::[0-9]+)?`;
const SEGMENT = '[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*';
const REFERENCE = new RegExp(`^(?:${REGISTRY}/)?(${SEGMENT}(?:/${SEGMENT})*)(?::(\\w[\\w.-]*))?$`);

describe('parseImage', () => {
  it.each([
    ['busybox', { path: 'busybox' }],
    ['docker.io/library/busybox', { path: 'library/busybox' }],
    ['team/app', { path: 'app' }],
    ['this.is.my_weird/image', { path: 'this.is.my_weird/image' }],
    ['localhost:5000', { path: 'localhost', tag: '5000' }],
    ['Registry.Example:5000/app', { path: 'app' }],
    ['[::1]:5000/app:V1', { path: 'app', tag: 'V1' }],
    [`app:v1@sha256:${HEX}`, { path: 'app', tag: 'v1', digestHex: HEX }],
    [`app@sha512:${HEX}${HEX}`, { path: 'app', digestHex: HEX + HEX }],
    [`host/${'a'.repeat(255)}`, { path: 'a'.repeat(255) }],
  ])('reads %s', (image, parts) => {
    expect(parseImage(image)).toEqual(parts);
  });

  it.each([
    '',
    'App:v1',
    'app:',
    'app:-v1',
    'app:v1\n',
    'a___b',
    'host:port/app',
    'a'.repeat(256),
    `app:${'v'.repeat(129)}`,
    `app@sha256:${HEX.slice(1)}`,
    `app@sha256:${HEX.toUpperCase()}`,
    `app@md5:${HEX.slice(32)}`,
  ])('refuses %j', (image) => {
    expect(parseImage(image)).toBeUndefined();
  });

  it('agrees with the grammar on near misses', () => {
    const pieces = fc.constantFrom('a', 'app', 'B', '5000', '.', '_', '-', '/', '/', ':', '[::1]', 'docker.io');
    fc.assert(
      fc.property(fc.array(pieces, { maxLength: 7 }), (parts) => {
        const image = parts.join('');
        const match = REFERENCE.exec(image);
        expect(parseImage(image)).toEqual(match ? { path: match[1], tag: match[2] } : undefined);
      }),
      SEEDED,
    );
  });

  it('finds the parts that a reference was made of', () => {
    const parts = fc.record({
      registry: fc.stringMatching(/^[a-zA-Z0-9]{1,8}(\.[a-z]{1,3}){0,2}(:[0-9]{1,5})?$/),
      path: fc.stringMatching(/^[a-z0-9]{1,8}((\.|_|__|-|--|\/)[a-z0-9]{1,8}){0,4}$/),
      tag: fc.option(fc.stringMatching(/^\w[\w.-]{0,127}$/), { nil: undefined }),
      digestHex: fc.option(fc.stringMatching(/^[a-f0-9]{64}$/), { nil: undefined }),
    });
    fc.assert(
      fc.property(parts, ({ registry, path, tag, digestHex }) => {
        const image = `${registry}/${path}${tag ? `:${tag}` : ''}${digestHex ? `@sha256:${digestHex}` : ''}`;
        expect(parseImage(image)).toEqual({ path, tag, digestHex });
      }),
      SEEDED,
    );
  });

  it.each(['a', 'a-', 'a.', 'a/', 'a_', ':'])('does not backtrack on a long run of %j', (run) => {
    expect(parseImage(`${run.repeat(120)}!`)).toBeUndefined();
    expect(parseImage(`${run.repeat(500_000)}!/app`)).toBeUndefined();
  });
});
