import fc from 'fast-check';
import type { World } from '../world.ts';

/** Something that is done to the world. Where it does not apply, it does nothing. */
export interface Step<T = any> {
  /** How often it is drawn, against the others. */
  weight: number;
  argument: fc.Arbitrary<T>;
  run(world: World, argument: T): void;
}

export const step = <T>(weight: number, argument: fc.Arbitrary<T>, run: Step<T>['run']): Step<T> => ({
  weight,
  argument,
  run,
});

export const nothing = fc.constant(null);
/** For `nth`. */
export const position = fc.nat(5);
export const rarely = (oneIn: number) => fc.nat(oneIn - 1).map((drawn) => drawn === oneIn - 1);
