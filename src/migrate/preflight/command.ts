import { keyOf } from '../../kube/objects.ts';
import { namespaces } from '../../kube/resources.ts';
import { renderData } from '../../plugin/data.ts';
import { withSession } from '../../plugin/session.ts';
import { say } from '../../plugin/terminal.ts';
import { counted } from '../../support/text.ts';
import type { PreflightOptions } from '../options.ts';
import { takeInventory } from './inventory.ts';
import { reportOn } from './report.ts';

/** `shiftboss preflight`. Resolves to whether it found no hazard. */
export async function preflight(options: PreflightOptions): Promise<boolean> {
  const { namespace, output } = options;
  const inventory = await withSession(options, async ({ kube }) => {
    // A mistyped namespace would pass every check. Someone who may not read it still gets the report.
    if (namespace && !(await kube.get(namespaces, { name: namespace }).catch(() => true)))
      throw new Error(`namespace ${namespace} does not exist`);
    return takeInventory(kube, namespace || undefined);
  });
  const objects = reportOn(inventory, options, Date.now());
  const hazards = objects.flatMap(({ findings }) => findings).filter(({ level }) => level === 'hazard').length;
  if (output) {
    process.stdout.write(renderData({ hazards, objects }, output));
    return hazards === 0;
  }
  for (const { kind, name, findings, ...place } of objects) {
    say(name ? `${kind} ${keyOf({ ...place, name })}` : kind);
    for (const { level, message } of findings) say(`  ${level.padEnd(6)}  ${message}`);
  }
  say(
    `${counted(inventory.workers.length, 'WorkerDeployment')} checked: ${counted(hazards, 'hazard')}. Nothing was written`,
  );
  return hazards === 0;
}
