import type { KubeClient } from '../../kube/client.ts';
import type { ObjectName } from '../../kube/objects.ts';
import { sleep, systemClock } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import { renderDocument } from '../data.ts';
import { openDisplay } from '../display.ts';
import { follow, unlessAborted } from '../follow.ts';
import { readWorkerDeployment } from '../lookup.ts';
import type { DataFormat } from '../options.ts';
import { renderFrame } from '../screen/frame.ts';
import { say, warn } from '../terminal.ts';
import { withPatience } from '../timeout.ts';
import { loadRelated, loadView } from '../view.ts';

const FRAME_MS = 250;
/** Pods change the WorkerDeployment's status, and so are read at once. Attached resources do not. */
const RELATED_MS = 5_000;

/** `get -w`, until the user interrupts it or the object is gone. */
export async function watchTree(kube: KubeClient, name: ObjectName): Promise<void> {
  let view = await loadView(kube, name);
  let latest = view.object;
  let loadedAt = Date.now();
  const troubles: { object?: string; related?: string } = {};
  const ended = new AbortController();

  const keepLoading = async () => {
    while (!ended.signal.aborted) {
      const object = latest;
      const changed = object.metadata.resourceVersion !== view.object.metadata.resourceVersion;
      if (changed || Date.now() - loadedAt >= RELATED_MS) {
        const related = await unlessAborted(loadRelated(kube, name), ended.signal).catch(messageOf);
        troubles.related = typeof related === 'string' ? related : undefined;
        view = { ...view, ...(typeof related === 'object' && related), object };
        loadedAt = Date.now();
      }
      await sleep(systemClock, FRAME_MS, ended.signal);
    }
  };
  const display = openDisplay();
  const draw = () => display.show((screen) => renderFrame(view, troubles.object ?? troubles.related, screen));
  draw();
  const drawing = setInterval(draw, FRAME_MS);
  const loading = keepLoading();
  const gone = await withPatience(0, (signal) =>
    follow(kube, name, {
      signal,
      onState(object) {
        troubles.object = undefined;
        latest = object ?? latest;
        return object ? undefined : true;
      },
      onTrouble({ message }) {
        troubles.object = message;
      },
    }),
  ).finally(() => {
    ended.abort();
    clearInterval(drawing);
    display.close();
  });
  await loading;
  if (gone) say(`WorkerDeployment ${name.name} is deleted.`);
}

/** `get -w -o FORMAT`: the object again after each change. */
export async function watchData(kube: KubeClient, name: ObjectName, format: DataFormat): Promise<void> {
  await readWorkerDeployment(kube, name);
  let printed: string | undefined;
  let complaint: string | undefined;
  await withPatience(0, (signal) =>
    follow(kube, name, {
      signal,
      onState(object) {
        if (!object) return true;
        if (object.metadata.resourceVersion !== printed) process.stdout.write(renderDocument(object, format));
        [printed, complaint] = [object.metadata.resourceVersion, undefined];
        return undefined;
      },
      onTrouble({ message }) {
        if (message !== complaint) warn(`cannot read it, and will keep trying: ${message}`);
        complaint = message;
      },
    }),
  );
}
