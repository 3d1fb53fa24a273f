import { stringify } from 'yaml';
import { customResourceDefinitions } from '../api/crds.ts';

/** `shiftboss crds`. */
export function crdsAsYaml(): string {
  return asYaml(customResourceDefinitions());
}

/** kubectl reads YAML 1.1, in which a bare `on` or `no` is not a string. */
export function asYaml(manifests: object[]): string {
  const options = { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 };
  return manifests.map((manifest) => `---\n${stringify(manifest, options)}`).join('');
}
