import type { Ports } from '../../../src/controller/ports.ts';
import { TemporalError } from '../../../src/temporal/errors.ts';
import { NamespaceLimits } from '../../../src/temporal/limits.ts';
import { WriteSpacer } from '../../../src/temporal/write-spacer.ts';
import { apiKeyOf, IDENTITY, NEIGHBOUR, TENANT } from '../manifests.ts';
import { type Link, modelGateway } from '../model/temporal-gateway.ts';
import type { World } from '../world.ts';
import type { ControllerProcess } from './controller-process.ts';
import { complete, DEADLINE_MS, linkTo } from './link.ts';

/** The tenant's server is the model. The neighbour's never answers. */
export function temporalPort(world: World, process: ControllerProcess): Ports['temporal'] {
  const { clock } = process;
  const omitting = <T>(what: 'summary' | 'listEntry', items: T[]) => {
    const position = world.faults.omit[what];
    if (position === undefined || items.length === 0) return items;
    world.faults.omit[what] = undefined;
    if (what === 'summary') world.count('missing summaries');
    return items.toSpliced(position % items.length, 1);
  };
  const gatewayOver = (link: Link, server = world.temporal) => {
    const client = { identity: IDENTITY, clock, link, spacer: new WriteSpacer(clock), omitting };
    return complete(modelGateway(server, client), 'TemporalGateway', world);
  };
  const link = linkTo('temporal', world, process);
  const live = gatewayOver(world.setup.budgets ? withinBudgets(link, new NamespaceLimits(clock)) : link);
  const other = gatewayOver(link, world.otherTemporal);
  const dead = gatewayOver(
    () =>
      new Promise((_, reject) =>
        clock.after(DEADLINE_MS, () => reject(new TemporalError('unavailable', 'no answer in time'))),
      ),
  );
  return {
    gatewayFor({ hostPort }, credentials) {
      const tenant = hostPort === NEIGHBOUR.hostPort ? NEIGHBOUR : TENANT;
      if (credentials.reveal()?.apiKey !== (world.setup.neighbour ? apiKeyOf(tenant) : undefined))
        world.violate('promise 7', `${hostPort} is called with credentials that are not its tenant's`);
      if (tenant === NEIGHBOUR) return dead;
      return world.temporalAt(hostPort) === world.temporal ? live : other;
    },
  };
}

/** The scarcest budget is that of counts and lists. */
function withinBudgets(link: Link, limits: NamespaceLimits): Link {
  return async (call, answer) => {
    if (/^(count|list)/.test(call.name)) (await limits.budgetFor('visibility').take('housekeeping'))();
    return link(call, answer);
  };
}
