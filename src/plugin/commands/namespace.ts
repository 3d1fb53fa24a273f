import type { NAMESPACE_VERBS } from '../../api/rollout-command.ts';
import { hasStatus } from '../../kube/errors.ts';
import { asTyped } from '../../model/commands.ts';
import { messageOf } from '../../support/errors.ts';
import { unlessRefused } from '../ask.ts';
import type { CommandOptions } from '../options.ts';
import { sendByObject } from '../sending/by-object.ts';
import { withoutRepeats } from '../sending/send.ts';
import { userName } from '../sending/user.ts';
import type { Session } from '../session.ts';
import { say, warn } from '../terminal.ts';
import { withPatience } from '../timeout.ts';

/** `freeze`, `thaw` and `notify test`. They have no annotation to fall back on. */
export async function sendToNamespace(
  session: Session,
  request: { verb: (typeof NAMESPACE_VERBS)[number]; destination?: string },
  { timeout, reason }: CommandOptions,
): Promise<boolean> {
  const spec = { ...request, reason, requestedBy: await userName(session.kube) };
  const onWait = withoutRepeats((obstacle) => warn(`waiting: ${obstacle}`));
  try {
    const answer = await withPatience(timeout, (signal) =>
      sendByObject(session, spec, { signal, timeoutMs: timeout, onWait }),
    );
    say(unlessRefused(answer).message);
    return true;
  } catch (error) {
    if (hasStatus(error, 403))
      throw new Error(`${messageOf(error)}. Ask for the chart's operator role in namespace ${session.namespace}`);
    if (hasStatus(error, 404) && !messageOf(error).startsWith('namespaces'))
      throw new Error(`${asTyped(request.verb)} needs the RolloutCommand CRD. Upgrade the CRDs and the controller`);
    throw error;
  }
}
