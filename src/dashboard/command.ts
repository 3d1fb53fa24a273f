import { once } from 'node:events';
import type { ClusterOptions } from '../plugin/options.ts';
import { withSession } from '../plugin/session.ts';
import { say, warn } from '../plugin/terminal.ts';
import { withPatience } from '../plugin/timeout.ts';
import { systemCodeOf } from '../support/errors.ts';
import { shellWord } from '../support/text.ts';
import { openInBrowser } from './browser.ts';
import { startDashboard } from './server.ts';

export interface DashboardOptions extends ClusterOptions {
  port?: number;
  open: boolean;
  readOnly?: boolean;
}

export const untilInterrupted = () => withPatience(0, (signal) => once(signal, 'abort'));

/** `shiftboss dashboard`. It serves until `meanwhile` is over, which by default is when the user interrupts it. */
export function serveDashboard(
  options: DashboardOptions,
  meanwhile: () => Promise<unknown> = untilInterrupted,
): Promise<boolean> {
  const { port = 0, open, readOnly = false, namespace } = options;
  const namespaces = namespace
    ?.split(',')
    .map((name) => name.trim())
    .filter((name) => name !== '');
  return withSession(options, async (session) => {
    const settings = {
      port,
      readOnly,
      namespaces: namespaces?.length ? namespaces : undefined,
      flags: flagsOf(options),
    };
    const dashboard = await startDashboard(session, settings).catch((error: unknown) => {
      if (systemCodeOf(error) !== 'EADDRINUSE') throw error;
      throw new Error(`port ${port} is in use; give --port another, or leave it out`);
    });
    say(dashboard.url);
    warn(
      `The dashboard shows ${session.cluster} with your rights, to whoever has that address. Press Ctrl-C to stop it.`,
    );
    if (open)
      openInBrowser(dashboard.launchURL, () => warn('No browser could be opened, so open the address yourself.'));
    await meanwhile().finally(() => dashboard.stop());
    return true;
  });
}

function flagsOf({ kubeconfig, context, as, asGroup = [], asUid }: ClusterOptions): string {
  const flags = [
    ['kubeconfig', kubeconfig],
    ['context', context],
    ['as', as],
    ['as-uid', asUid],
    ...asGroup.map((group) => ['as-group', group]),
  ];
  return flags.flatMap(([flag, value]) => (value ? ` --${flag} ${shellWord(value)}` : [])).join('');
}
