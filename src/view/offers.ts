import type { Request } from '../api/command.ts';
import type { WorkerDeployment } from '../api/worker-deployment.ts';
import { type Build, buildsOf, isUnderWay } from '../model/builds.ts';
import { conditionOf } from '../model/conditions.ts';
import { rejectionOf } from '../model/history.ts';
import { counted, shellWord } from '../support/text.ts';
import { toExactTimestamp } from '../support/time.ts';
import { isManagedElsewhere } from './next.ts';

// The commands that make sense for an object as it is. Each is bound to the builds that the user sees, and the
// controller still has the last word.

export interface Offer {
  label: string;
  /** Set when it belongs to one build, and not to the rollout. */
  buildID?: string;
  /** `primary` is the likely next step, `danger` takes traffic or workflows away, and `quiet` is seldom wanted. */
  weight?: 'primary' | 'danger' | 'quiet';
  /** The first is the usual one. */
  choices: Choice[];
}

export interface Choice {
  title: string;
  /** What will happen. */
  effect: string;
  request: Request | { verb: 'freeze' | 'thaw' };
  /** The words after `shiftboss` that do the same. */
  words: string;
}

const MOST_GOALS = 4;

/** The likeliest come first. `savedBuilds` are those whose pod templates are kept, where that is known. */
export function offersFor(object: WorkerDeployment, now: number, savedBuilds?: string[]): Offer[] {
  const { metadata, status } = object;
  const target = status?.targetVersion;
  if (!target) return [];
  const ofRollout = metadata.deletionTimestamp
    ? []
    : [
        ...promotion(object, target),
        ...holding(object, target),
        ...afterFailure(object, target),
        ...goingBack(object, target, savedBuilds),
      ];
  const ofBuilds = buildsOf(object).flatMap((build) => [...moving(object, build), ...restarting(object, build, now)]);
  const offers = [...ofRollout, ...claiming(object, target), ...freezing(object), ...ofBuilds];
  const placeOf = ({ weight }: Offer) => (weight === 'primary' ? -1 : Number(weight === 'quiet'));
  return offers.sort((a, b) => placeOf(a) - placeOf(b));
}

function choice(
  { metadata }: WorkerDeployment,
  request: Request,
  typed: string[],
  title: string,
  effect: string,
): Choice {
  const [verb, ...flags] = typed;
  const words = [verb ?? '', metadata.name, '-n', metadata.namespace ?? '', ...flags].map(shellWord).join(' ');
  return { title, effect, request: { ...request, uid: metadata.uid }, words };
}

const managerCaveat = (object: WorkerDeployment) =>
  isManagedElsewhere(object) ? ` No traffic moves while ${object.status?.managerIdentity} manages the routing.` : '';

function promotion(object: WorkerDeployment, target: Build): Offer[] {
  const { spec, status = {} } = object;
  const { watch, aborted, paused } = status.rollout ?? {};
  const { buildID } = target;
  if (watch && !aborted && target.status === 'Current') {
    const effect = `Build ${buildID} stays current, and the analysis can no longer roll it back.`;
    return [
      {
        label: 'End the watch',
        choices: [
          choice(object, { verb: 'promote', buildID, atPercentage: 100 }, ['promote'], 'End the watch', effect),
        ],
      },
    ];
  }
  if (!isUnderWay(object) || status.freeze || spec?.rollout?.paused || isManagedElsewhere(object)) return [];

  const unchecked = `Build ${buildID} gets all new workflows as soon as it can serve. Every step, gate, analysis and replay is skipped.`;
  const full = choice(
    object,
    { verb: 'promote', buildID, full: true, atPercentage: target.rampPercentage },
    ['promote', '--full'],
    'Skip every step and check',
    unchecked,
  );
  const plain = plainPromotion(object, target);
  if (!plain) return [{ label: 'Promote in full', weight: 'quiet', choices: [full] }];
  const isAwaited = status.phase === 'Paused' && !paused;
  return [{ label: 'Promote', weight: isAwaited ? 'primary' : undefined, choices: [plain, full] }];
}

function plainPromotion(object: WorkerDeployment, { buildID, rampPercentage = 0 }: Build): Choice | undefined {
  const { strategy, steps = [], analysis } = object.spec?.rollout ?? {};
  const step = object.status?.rollout?.step;
  const unpausing = object.status?.rollout?.paused ? ' It also ends the pause.' : '';
  const promote = (title: string, effect: string) =>
    choice(object, { verb: 'promote', buildID, atPercentage: rampPercentage }, ['promote'], title, effect + unpausing);
  if (strategy === 'Manual')
    return promote(
      'Make it current',
      `Build ${buildID} gets all new workflows, as soon as it is ready and has passed its checks.`,
    );
  if (!step) return undefined;
  const following = steps[step.number]?.rampPercentage ?? 100;
  const unchecked = analysis || steps[step.number - 1]?.gate ? " This step's checks are not waited for." : '';
  return promote(
    `End step ${step.number} of ${step.of}`,
    `Build ${buildID} goes from ${rampPercentage}% to ${following}% of new workflows.${unchecked}`,
  );
}

function holding(object: WorkerDeployment, { buildID }: Build): Offer[] {
  if (!isUnderWay(object)) return [];
  const offer = (
    verb: 'pause' | 'resume' | 'abort',
    label: string,
    effect: string,
    weight?: Offer['weight'],
  ): Offer => ({
    label,
    weight,
    choices: [choice(object, { verb, buildID }, [verb], `${label} the rollout`, effect)],
  });
  const current = object.status?.currentVersion?.buildID;
  const goal = current ? `Build ${current} stays current` : 'No other build is current';
  const [pausing, aborting] = [
    object.status?.rollout?.paused
      ? offer('resume', 'Resume', `The rollout of build ${buildID} goes on from where it is.`, 'primary')
      : offer(
          'pause',
          'Pause',
          `Build ${buildID} keeps its present share of new workflows, and goes no further until it is resumed.`,
        ),
    offer(
      'abort',
      'Abort',
      `Build ${buildID} gets no more new workflows. ${goal}. Workflows that are pinned to it finish there.${managerCaveat(object)}`,
      'danger',
    ),
  ];
  // No command overrides the spec.
  return object.spec?.rollout?.paused ? [aborting] : [pausing, aborting];
}

function afterFailure(object: WorkerDeployment, { buildID }: Build): Offer[] {
  const { rollout, replay } = object.status ?? {};
  const reason = conditionOf(object.status, 'Progressing')?.reason ?? '';
  const offers: Offer[] = [];
  if (
    rollout?.aborted ||
    ['GateFailed', 'ProgressDeadlineExceeded', 'ReplayFailed', 'ReplayInconclusive'].includes(reason)
  ) {
    const effect = `Build ${buildID} starts its rollout again with the same code, and gets traffic if it passes its checks.`;
    offers.push({
      label: 'Retry',
      choices: [choice(object, { verb: 'retry', buildID }, ['retry'], 'Retry the rollout', effect)],
    });
  }
  const isInTheWay = replay?.checks?.some(
    ({ purpose, state }) => ['Rollout', 'Change'].includes(purpose) && !['Passed', 'Skipped'].includes(state),
  );
  if (isInTheWay) {
    const effect =
      'The new code gets traffic without being seen to replay the open workflows. Any that it cannot replay get stuck.';
    const skip = choice(object, { verb: 'skipReplay', buildID }, ['skip-replay'], 'Skip the replay check', effect);
    offers.push({ label: 'Skip replay', weight: 'danger', choices: [skip] });
  }
  return offers;
}

/** A build that was judged bad is never offered. */
function goingBack(object: WorkerDeployment, { buildID }: Build, savedBuilds: string[] | undefined): Offer[] {
  const { history, currentVersion, rollout } = object.status ?? {};
  if (isUnderWay(object)) return [];
  const promoted = history?.rollouts.toReversed().flatMap(({ previousBuildID }) => previousBuildID ?? []) ?? [];
  const served = buildsOf(object).flatMap((build) => (build.lastCurrentTime ? build.buildID : []));
  const goals = [...new Set([...served, ...promoted])].filter(
    (goal) =>
      goal !== buildID &&
      goal !== currentVersion?.buildID &&
      !rejectionOf(history, goal) &&
      (savedBuilds?.includes(goal) ?? true),
  );
  const lasting = `The routing stays there until the spec's build changes, or you retry.${managerCaveat(object)}`;
  const choices = goals.slice(0, MOST_GOALS).map((goal) => {
    const effect = `New and auto-upgrade workflows go to build ${goal}, as soon as it has workers. ${lasting}`;
    return choice(
      object,
      { verb: 'undo', buildID, toBuildID: goal },
      ['undo', '--to-build', goal],
      `Go back to ${goal}`,
      effect,
    );
  });
  if (rollout?.replacesUnversioned && currentVersion) {
    const request = { verb: 'undo', buildID, toUnversioned: true } as const;
    const effect = `New and auto-upgrade workflows go to unversioned workers, which must be running. ${lasting}`;
    choices.push(choice(object, request, ['undo', '--to-unversioned'], 'Go back to unversioned workers', effect));
  }
  return choices.length > 0 ? [{ label: 'Undo', weight: 'danger', choices }] : [];
}

function claiming(object: WorkerDeployment, { buildID }: Build): Offer[] {
  const { status } = object;
  if (!isManagedElsewhere(object)) return [];
  const effect = `The controller takes the routing over from ${status?.managerIdentity}, and makes it follow the spec. Make sure that they are done.`;
  return [
    {
      label: 'Claim',
      weight: status?.phase === 'Running' ? undefined : 'primary',
      choices: [choice(object, { verb: 'claim', buildID }, ['claim'], 'Claim the routing', effect)],
    },
  ];
}

function freezing({ metadata: { namespace }, status }: WorkerDeployment): Offer[] {
  if (!status?.takesRolloutCommands) return [];
  const [verb, label, effect] = status.freeze
    ? (['thaw', 'Thaw namespace', `Every rollout that the freeze of namespace ${namespace} holds goes on.`] as const)
    : ([
        'freeze',
        'Freeze namespace',
        `No rollout in namespace ${namespace} goes on until it is thawed, also those that start later. Abort and undo still work.`,
      ] as const);
  return [
    {
      label,
      weight: status.freeze ? undefined : 'quiet',
      choices: [{ title: `${label} ${namespace}`, effect, request: { verb }, words: `${verb} -n ${namespace}` }],
    },
  ];
}

function restarting(object: WorkerDeployment, build: Build, now: number): Offer[] {
  const { buildID } = build;
  if (!build.deployment && !build.workerGroups?.length) return [];
  const request = { verb: 'restart', buildID, scope: 'build', at: toExactTimestamp(now) } as const;
  const effect = `The pods of build ${buildID} are replaced in place, at the pace of its Deployment. Its workflows stay on it.`;
  const restart = choice(object, request, ['restart', '--build', buildID], `Restart the pods of ${buildID}`, effect);
  return [{ label: 'Restart', buildID, choices: [restart] }];
}

function moving(object: WorkerDeployment, { buildID, pinnedWorkflows }: Build): Offer[] {
  const { move, currentVersion, history } = object.status ?? {};
  if (move?.state === 'Moving') {
    const effect = `No more workflows are changed. Those that have reached build ${move.to} stay there.`;
    const cancel = choice(object, { verb: 'cancelMove', buildID }, ['move', '--cancel'], 'Stop the move', effect);
    return move.from === buildID ? [{ label: 'Stop the move', buildID, choices: [cancel] }] : [];
  }
  const offers: Offer[] = [];
  const goal = currentVersion?.buildID;
  if (pinnedWorkflows && goal && goal !== buildID && !rejectionOf(history, goal)) {
    const request = { verb: 'move', buildID, toBuildID: goal } as const;
    const typed = ['move', '--from', buildID, '--to', goal];
    const what = `The ${counted(pinnedWorkflows, 'open workflow')} of build ${buildID}`;
    const checked = `${what} are replayed on build ${goal} in a throwaway pod, and those that pass are pinned to it. That can take minutes.`;
    const unchecked = `${what} are pinned to build ${goal}. One that it cannot replay is stuck until it is moved back.`;
    const choices = [
      choice(
        object,
        { ...request, check: true },
        [...typed, '--check'],
        'Replay them, and move those that pass',
        checked,
      ),
      choice(object, request, typed, 'Move them with no check', unchecked),
    ];
    offers.push({ label: 'Move workflows', buildID, weight: 'danger', choices });
  }
  if (move && !move.unpin && move.to === buildID) {
    const effect = `The workflows of build ${buildID} lose their overrides. A pinned one stays there, and an auto-upgrade one follows the current build again.`;
    const unpin = choice(
      object,
      { verb: 'unpin', buildID },
      ['unpin', '--build', buildID],
      'Remove the overrides',
      effect,
    );
    offers.push({ label: 'Unpin', buildID, choices: [unpin] });
  }
  return offers;
}
