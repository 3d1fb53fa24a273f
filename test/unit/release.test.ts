import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { planRelease, requireVersion, statedVersions } from '../../scripts/release/plan.ts';

const releaseOf = (tag: string, repository = 'Example-Org/shiftboss-fork') => planRelease(tag, repository, 'ghcr.io');

test('the package, its lock file, the chart and the plain manifest state one version', () => {
  expect(new Set(Object.values(statedVersions()))).toEqual(new Set([manifest.version]));
});

test('a tag of another version is refused, naming each place that differs', () => {
  const found = { 'package.json': '1.2.3', "Chart.yaml's version": '1.2.2', 'the image': undefined };
  expect(() => requireVersion(releaseOf('v1.2.3'), found)).toThrow(
    "the tag is v1.2.3, but:\n  Chart.yaml's version says 1.2.2\n  the image says nothing\n",
  );
});

test("everything is named after the repository's owner, in lower case for the registry", () => {
  expect(releaseOf('v1.2.3-rc.1')).toMatchObject({
    version: '1.2.3-rc.1',
    image: 'ghcr.io/example-org/shiftboss:v1.2.3-rc.1',
    chartRegistry: 'oci://ghcr.io/example-org/charts',
    homepage: 'https://github.com/Example-Org/shiftboss-fork',
  });
});

test('a tag that is no version, or no repository, is refused', () => {
  for (const tag of ['1.2.3', 'v1.2', 'v1.2.3+build', 'main'])
    expect(() => releaseOf(tag)).toThrow('must look like v1.2.3');
  for (const repository of ['', 'shiftboss']) expect(() => releaseOf('v1.2.3', repository)).toThrow('--repository');
});
