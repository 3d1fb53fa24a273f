import { KubeError } from '../../../src/kube/errors.ts';
import { TemporalError } from '../../../src/temporal/errors.ts';
import type { Link } from '../model/temporal-gateway.ts';
import { between } from '../random.ts';
import type { World } from '../world.ts';
import type { ControllerProcess } from './controller-process.ts';
import type { System } from './faults.ts';

export const DEADLINE_MS = 12_000;

const FAILURES = {
  kubernetes: {
    silence: () => new KubeError(0, 'no answer in time'),
    refusal: () => new KubeError(429, 'too many requests'),
  },
  temporal: {
    silence: () => new TemporalError('unavailable', 'no answer in time'),
    refusal: () => new TemporalError('busy', 'rate limit exceeded'),
  },
};

/** Carries one process's calls to one system. Replies take time, so the world can move on between any two calls. */
export function linkTo(system: System, world: World, process: ControllerProcess): Link {
  const { clock } = process;
  const { silence, refusal } = FAILURES[system];
  const latency = () => (clock.now() < world.faults.slowUntil ? between(clock, 100, 4_000) : between(clock, 2, 20));

  return ({ name, writes = false, waitMs = 0 }, answer) =>
    new Promise((resolve, reject) => {
      const fail = (error: Error, afterMs = latency()) => {
        world.note(`  ${name} fails: ${error.message}`);
        process.errorsGiven.add(error.message);
        if (![404, 409].includes((error as KubeError).status)) world.lastCallFailedAt = clock.now() + afterMs;
        clock.after(afterMs, () => reject(error));
      };
      const arrive = () => {
        if (process.alive) world.beforeCall({ system, name, writes });
        if (!process.alive) return;
        const { faults } = world;
        if (clock.now() < faults.downUntil[system]) return fail(silence(), clock.random() < 0.5 ? DEADLINE_MS : 20);
        if (clock.now() < faults.countsFailUntil && name.startsWith('count'))
          return fail(new TemporalError('internal', 'something went wrong, please retry'));
        if (faults.refusedCalls > 0 && faults.refusedCalls--) return fail(refusal());
        try {
          const value = world.asController(answer);
          process.writesInPass += Number(writes);
          if (!writes || faults.lostReplies === 0) return void clock.after(latency(), () => resolve(value));
          faults.lostReplies--;
          world.count('lost replies');
          fail(silence(), between(clock, 20, DEADLINE_MS));
        } catch (error) {
          if (error instanceof KubeError || error instanceof TemporalError) fail(error);
          else world.violate('model', `${name}: ${(error as Error).stack}`);
        }
      };
      if (waitMs > DEADLINE_MS) fail(refusal());
      else if (waitMs > 0) clock.after(waitMs, arrive);
      else arrive();
    });
}

/** The controller turns most errors into caution, so a call that the model lacks would otherwise go unnoticed. */
export function complete<T extends object>(port: T, portName: string, world: World): T {
  const lacking = (method: string | symbol) => () => {
    world.violate('model', `the model lacks ${portName}.${String(method)}`);
    return new Promise(() => {});
  };
  return new Proxy(port, { get: (target, method) => Reflect.get(target, method) ?? lacking(method) });
}
