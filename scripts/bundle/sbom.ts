import manifest from '../../package.json' with { type: 'json' };
import type { BundledPackage } from './packages.ts';

/** Scanners such as Trivy look for this suffix in an image. */
export const SBOM_FILE = 'sbom.cdx.json';

/**
 * A CycloneDX document of what a bundle holds. A tool that reads package.json would miss all of it, since bundled
 * packages are devDependencies. It has no time or serial number, so that the same source gives the same file.
 */
export function sbom(name: string, packages: BundledPackage[]): string {
  const components = packages.map(({ name, version, license }) => {
    const purl = `pkg:npm/${name.replace('@', '%40')}@${version}`;
    return { type: 'library', 'bom-ref': purl, name, version, purl, licenses: [{ expression: license }] };
  });
  const { version, license } = manifest;
  const document = {
    bomFormat: 'CycloneDX',
    specVersion: '1.5',
    version: 1,
    metadata: {
      component: { type: 'application', 'bom-ref': name, name, version, licenses: [{ expression: license }] },
    },
    components,
    dependencies: [{ ref: name, dependsOn: components.map(({ purl }) => purl) }],
  };
  return `${JSON.stringify(document, null, 2)}\n`;
}
