import { follow } from '../follow.ts';
import type { StatusOptions } from '../options.ts';
import { type Progress, progressOf } from '../progress.ts';
import type { Session } from '../session.ts';
import { say, warn } from '../terminal.ts';
import { withPatience } from '../timeout.ts';

/** For the rest of an apply to arrive, and the controller to see it. */
const FALTERING_MS = 10_000;

export function status({ kube, namespace }: Session, name: string, options: StatusOptions): Promise<boolean> {
  return withPatience(options.timeout, async (signal) => {
    let asked = false;
    let steadyAt = Date.now();
    let wasFaltering = false;
    let lastLine = 'no answer from the API server';
    const tell = (line: string, print: typeof say) => {
      if (line !== lastLine) print(line);
      lastLine = line;
    };
    const outcome = await follow<Progress>(
      kube,
      { namespace, name },
      {
        signal,
        onState(object) {
          const progress = progressOf(object, options, asked);
          asked = progress.asked;
          if (!wasFaltering) steadyAt = Date.now();
          wasFaltering = progress.state === 'faltering';
          if (progress.state === 'failed' || (wasFaltering && Date.now() - steadyAt >= FALTERING_MS)) return progress;
          tell(progress.message, say);
          return progress.state === 'complete' ? progress : undefined;
        },
        onTrouble: (error) => tell(`cannot read it, and will keep trying: ${error.message}`, warn),
      },
    );
    if (outcome?.state === 'complete') return true;
    const reason = outcome?.message ?? `${String(signal.reason)}: ${lastLine}`;
    throw new Error(`WorkerDeployment ${namespace}/${name}: ${reason}`);
  });
}
