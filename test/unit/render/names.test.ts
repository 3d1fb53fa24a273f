import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { deploymentName, dnsName, fallbackDeploymentName, nameLabelValue } from '../../../src/render/names.ts';

describe('dnsName and nameLabelValue', () => {
  it('turn each run of other characters into one dash, in lower case', () => {
    expect(dnsName('My._App--v1.0')).toBe('my-app--v1-0');
    expect(nameLabelValue(`a.${'b'.repeat(70)}`)).toBe(`a-${'b'.repeat(61)}`);
  });
});

describe('deploymentName', () => {
  it('joins the name and the build ID while they fit in 47 characters', () => {
    expect(deploymentName('orders', 'default', 'V1.0-8bbc')).toBe('orders-v1-0-8bbc');
    expect(deploymentName('a'.repeat(39), 'default', 'v1-8bbc')).toBe(`${'a'.repeat(39)}-v1-8bbc`);
    expect(deploymentName('a'.repeat(40), 'default', 'v1-8bbc')).toMatch(/^a{10}-v1-8bbc-[0-9a-f]{10}$/);
  });

  it('shortens longer ones as the Go controller does', () => {
    expect(deploymentName('worker-name-0123456789-0123456789', 'default', 'image-v2.1.0-0123456789-0123456789')).toBe(
      'worker-nam-image-v2-1-9c4f60cc97',
    );
  });

  it('always ends in a hash for a group', () => {
    expect(deploymentName('payments', 'activities', 'v1.2.3-abcd')).toBe('payments-activities-v1-2-3-abcd-c07967a7');
    expect(deploymentName('a'.repeat(37), 'g', 'v1')).toMatch(/^a{37}-[0-9a-f]{8}$/);
  });
});

describe('fallbackDeploymentName', () => {
  it.each([
    ['orders', 'v1.0', 'orders', 'v1-0'],
    ['orders', 'V1', 'orders', 'v1'],
    ['a-b', 'c', 'a', 'b-c'],
  ])('parts %s at %s from %s at %s', (name, buildID, otherName, otherID) => {
    expect(deploymentName(name, 'default', buildID)).toBe(deploymentName(otherName, 'default', otherID));
    expect(fallbackDeploymentName(name, 'default', buildID, '')).not.toBe(
      fallbackDeploymentName(otherName, 'default', otherID, ''),
    );
  });

  it('is a valid name of at most 47 characters, new for each salt', () => {
    const names = fc.stringMatching(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, { size: 'max' });
    const buildIDs = fc.stringMatching(/^[a-zA-Z0-9]([\w.-]{0,61}[a-zA-Z0-9])?$/, { size: 'max' });
    fc.assert(
      fc.property(names, fc.constantFrom('default', 'activities'), buildIDs, (name, group, buildID) => {
        const all = [
          deploymentName(name, group, buildID),
          fallbackDeploymentName(name, group, buildID, ''),
          fallbackDeploymentName(name, group, buildID, '1'),
        ];
        for (const each of all) expect(each).toMatch(/^[a-z0-9][a-z0-9-]{0,45}[a-z0-9]$/);
        expect(new Set(all).size).toBe(3);
      }),
      { seed: 20_260_807, numRuns: 1000 },
    );
  });
});
