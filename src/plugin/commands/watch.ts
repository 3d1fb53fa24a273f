import type { KubeClient } from '../../kube/client.ts';
import type { ObjectName } from '../../kube/objects.ts';
import { renderDocument } from '../data.ts';
import { openDisplay } from '../display.ts';
import { follow } from '../follow.ts';
import { LiveWorker } from '../live.ts';
import { readWorkerDeployment } from '../lookup.ts';
import type { DataFormat } from '../options.ts';
import { renderFrame } from '../screen/frame.ts';
import { say, warn } from '../terminal.ts';
import { withPatience } from '../timeout.ts';
import { loadRelated, loadSources } from '../sources.ts';

const FRAME_MS = 250;

/** `get -w`, until the user interrupts it or the object is gone. */
export async function watchTree(kube: KubeClient, name: ObjectName): Promise<void> {
  const first = await loadSources(kube, name);
  const live = new LiveWorker(kube, name, () => loadRelated(kube, name));
  const display = openDisplay();
  const draw = () => display.show((screen) => renderFrame(live.reading ?? first, live.trouble, screen));
  draw();
  const drawing = setInterval(draw, FRAME_MS);
  const gone = await withPatience(0, (signal) => live.run(signal)).finally(() => {
    clearInterval(drawing);
    display.close();
  });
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
