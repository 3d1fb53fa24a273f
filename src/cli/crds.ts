import { stringify } from 'yaml';
import { customResourceDefinitions } from '../api/crds.ts';

/** `shiftboss crds`. kubectl reads YAML 1.1, in which a bare `on` or `no` is not a string. */
export function crdsAsYaml(): string {
  const options = { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 };
  return customResourceDefinitions()
    .map((definition) => `---\n${stringify(definition, options)}`)
    .join('');
}
