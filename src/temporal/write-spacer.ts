import { type Clock, sleep } from '../support/clock.ts';

/**
 * Each write, even a refused one, restarts the deployment's own workflow, and the server spaces those restarts a
 * second apart. Faster writes pile up and leave the deployment unreadable.
 */
const WRITE_SPACING_MS = 1_200;

/** Runs the writes to each deployment one at a time, with a pause after each. */
export class WriteSpacer {
  private readonly nextTurn = new Map<string, Promise<void>>();

  constructor(private readonly clock: Clock) {}

  run<T>(deploymentName: string, write: () => Promise<T>): Promise<T> {
    const result = (this.nextTurn.get(deploymentName) ?? Promise.resolve()).then(write);
    const pause = () => sleep(this.clock, WRITE_SPACING_MS);
    const turn = result.then(pause, pause).then(() => {
      if (this.nextTurn.get(deploymentName) === turn) this.nextTurn.delete(deploymentName);
    });
    this.nextTurn.set(deploymentName, turn);
    return result;
  }
}
