import { COMMAND_ANNOTATION, type Command, readCommand } from '../../api/command.ts';
import type { LastCommand } from '../../api/rollout-status.ts';
import type { WorkerDeployment } from '../../api/worker-deployment.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasStatus, KubeError } from '../../kube/errors.ts';
import type { ObjectName } from '../../kube/objects.ts';
import { answerTo, unansweredAnnotation } from '../../model/commands.ts';
import { workerDeployments } from '../../model/resources.ts';
import { sleep, systemClock } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import { obstacleTo, patchOf } from './annotation.ts';
import { follow } from '../follow.ts';
import { notFound } from '../lookup.ts';

export interface Sending {
  /** Gives up waiting. Its reason says why. */
  signal: AbortSignal;
  /** Called once, with the first state that the controller has caught up with. */
  compose(object: WorkerDeployment): Command;
  onWait(reason: string): void;
}

const RETRY_MS = 200;
const WITHDRAWAL_ATTEMPTS = 5;

/** Resolves to the controller's answer. Otherwise it rejects, saying whether the command can still run. */
export function sendByAnnotation(kube: KubeClient, name: ObjectName, sending: Sending): Promise<LastCommand> {
  return new Delivery(kube, name, sending).run();
}

class Delivery {
  private command: Command | undefined;
  /** Set before the write, since one that fails may still have been stored. */
  private mayBeStored = false;
  private obstacle = 'no answer from the API server';

  constructor(
    private readonly kube: KubeClient,
    private readonly name: ObjectName,
    private readonly sending: Sending,
  ) {}

  async run(): Promise<LastCommand> {
    const delivered = await this.deliver();
    const { command } = this;
    const why = () => String(this.sending.signal.reason);
    if (!command || !this.mayBeStored) throw new Error(`${why()}: ${this.obstacle}. Nothing was sent`);
    const answer = delivered && (await this.awaitAnswer(command, delivered));
    return answer ?? this.withdraw(command, why());
  }

  /** Resolves to a state that has our command or its answer. */
  private async deliver(): Promise<WorkerDeployment | undefined> {
    for (;;) {
      const object = await this.awaitTurn();
      if (!object || this.isDelivered(object)) return object;
      // Composed once: after a conflict, it must not be aimed at a build that the user has not seen.
      this.command ??= this.sending.compose(object);
      const annotation = JSON.stringify(this.command);
      const { problem } = readCommand(annotation);
      if (problem) throw new Error(problem);
      const storedBefore = this.mayBeStored;
      try {
        this.mayBeStored = true;
        return await this.kube.patch(workerDeployments, this.name, patchOf(object, annotation));
      } catch (error) {
        if (!(error instanceof KubeError && error.transient)) throw error;
        if (hasStatus(error, 409)) this.mayBeStored = storedBefore;
        this.obstacle = error.message;
        await sleep(systemClock, RETRY_MS * (1 + systemClock.random()), this.sending.signal);
      }
    }
  }

  private isDelivered(object: WorkerDeployment): boolean {
    const nonce = this.command?.nonce;
    return nonce !== undefined && (unansweredAnnotation(object)?.nonce === nonce || !!answerTo(nonce, object.status));
  }

  private async awaitTurn(): Promise<WorkerDeployment | undefined> {
    const turn = await follow<WorkerDeployment | 'gone'>(this.kube, this.name, {
      signal: this.sending.signal,
      onState: (object) => {
        if (!object) return 'gone';
        const obstacle = this.isDelivered(object) ? undefined : obstacleTo(object);
        if (!obstacle) return object;
        this.noteObstacle(obstacle);
        return undefined;
      },
      onTrouble: ({ message }) => this.noteObstacle(message),
    });
    if (turn === 'gone') throw new Error(notFound(this.name));
    return turn;
  }

  private noteObstacle(obstacle: string): void {
    if (obstacle !== this.obstacle) this.sending.onWait(obstacle);
    this.obstacle = obstacle;
  }

  private async awaitAnswer({ nonce, verb }: Command, from: WorkerDeployment): Promise<LastCommand | undefined> {
    const answer = await follow<LastCommand | string>(this.kube, this.name, {
      signal: this.sending.signal,
      from,
      onState: (object) => {
        if (object?.metadata.uid !== from.metadata.uid) return 'the WorkerDeployment was deleted before it answered';
        if (unansweredAnnotation(object)?.nonce === nonce) return undefined;
        return (
          answerTo(nonce, object.status) ??
          `the ${verb} command was removed or replaced before an answer was seen. ${this.whereToLook()}`
        );
      },
      onTrouble: ({ message }) => this.noteObstacle(message),
    });
    if (typeof answer === 'string') throw new Error(answer);
    return answer;
  }

  private whereToLook(): string {
    return `To see whether it ran: kubectl events --for wd/${this.name.name} -n ${this.name.namespace}`;
  }

  /** So that it cannot run hours later, when the controller is back. Resolves if the answer came just in time. */
  private async withdraw({ nonce, verb }: Command, why: string): Promise<LastCommand> {
    const { namespace, name } = this.name;
    let outcome: LastCommand | 'withdrawn' | 'absent';
    try {
      outcome = await this.takeBack(nonce);
    } catch (error) {
      throw new Error(
        `${why}, and the ${verb} command could not be withdrawn (${messageOf(error)}), so it may still run. To withdraw it: kubectl annotate wd ${name} -n ${namespace} ${COMMAND_ANNOTATION}-`,
      );
    }
    if (typeof outcome === 'object') return outcome;
    throw new Error(
      outcome === 'withdrawn'
        ? `${why} with no answer, so the ${verb} command was withdrawn and cannot run later. Is the controller running?`
        : `${why} with no answer, and the ${verb} command is not pending. ${this.whereToLook()}`,
    );
  }

  private async takeBack(nonce: string): Promise<LastCommand | 'withdrawn' | 'absent'> {
    for (let attempt = 1; ; attempt++) {
      try {
        const object = await this.kube.get(workerDeployments, this.name);
        if (!object) return 'absent';
        if (unansweredAnnotation(object)?.nonce !== nonce) return answerTo(nonce, object.status) ?? 'absent';
        await this.kube.patch(workerDeployments, this.name, patchOf(object, null));
        return 'withdrawn';
      } catch (error) {
        if (attempt === WITHDRAWAL_ATTEMPTS) throw error;
        await sleep(systemClock, RETRY_MS * attempt);
      }
    }
  }
}
