import { stringify } from 'yaml';
import manifest from '../../package.json' with { type: 'json' };

export const KREW_FILE = 'shiftboss.krew.yaml';

const DESCRIPTION = `Watches and steers rollouts of Temporal workers that the Shiftboss controller
runs. It also checks manifests, replays workflow histories on a new build, and
serves a dashboard. Shiftboss is independent of Temporal Technologies.
`;

const CAVEATS = `This plugin needs Node.js ${manifest.engines.node.replace('>=', '')} or later on your PATH.
Where its advice says \`shiftboss\`, type \`kubectl shiftboss\`.
`;

/** A krew manifest for the plugin's archive. It leaves Windows out, where a link to a script is no program. */
export function krewManifest({ uri, sha256, homepage }: { uri: string; sha256: string; homepage?: string }): string {
  const selector = { matchExpressions: [{ key: 'os', operator: 'In', values: ['darwin', 'linux'] }] };
  const plugin = {
    apiVersion: 'krew.googlecontainertools.github.com/v1alpha2',
    kind: 'Plugin',
    metadata: { name: 'shiftboss' },
    spec: {
      version: `v${manifest.version}`,
      homepage,
      shortDescription: 'Watch and steer rollouts of Temporal workers',
      description: DESCRIPTION,
      caveats: CAVEATS,
      platforms: [{ selector, uri, sha256, files: [{ from: 'package/*', to: '.' }], bin: 'shiftboss.js' }],
    },
  };
  return stringify(plugin, { compat: 'yaml-1.1', lineWidth: 0 });
}
