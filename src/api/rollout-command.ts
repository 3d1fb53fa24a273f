import * as z from 'zod';
import type { KubeObject } from '../kube/objects.ts';
import { WORKER_VERBS } from './command.ts';
import { timestamp, withRules } from './fields.ts';
import { requester } from './history.ts';
import { LONGEST_REASON, LONGEST_USER, MOST_LISTED_WORKFLOWS } from './names.ts';
import { pinnedWorkflow, workflowFilter } from './old-build-status.ts';

// A command as an object of its own, so that RBAC can grant steering without the right to edit a spec.

/** The verbs that are about a namespace, and not about one WorkerDeployment. */
export const NAMESPACE_VERBS = ['freeze', 'thaw', 'notifyTest'] as const;

/** How far away `expiresAt` may be. A namespace's verb names no UID, so only its expiry keeps it from running after a restore. */
export const longestLifeMs = ({ workerDeployment }: { workerDeployment?: string }) =>
  workerDeployment ? 24 * 3_600_000 : 2 * 60_000;

const name = (description: string) => z.string().min(1).max(128).optional().describe(description);
const flag = (description: string) => z.boolean().optional().describe(description);

const IS_ABOUT_NAMESPACE = `self.?verb.orValue('') in ${JSON.stringify(NAMESPACE_VERBS)}`;
const NAMES_A_BUILD = ['workerDeployment', 'uid', 'buildID'].map((field) => `has(self.${field})`);
const OF_WORKER_VERBS = [
  'workerDeployment',
  'uid',
  'buildID',
  'full',
  'atPercentage',
  'toBuildID',
  'toUnversioned',
  'check',
  'at',
  'scope',
  'refreshConnection',
  'limit',
  'only',
  'dryRun',
].map((field) => `has(self.${field})`);

export const rolloutCommandSpec = withRules(
  z.object({
    verb: z.enum([...WORKER_VERBS, ...NAMESPACE_VERBS]).describe('What to do.'),
    workerDeployment: name('The WorkerDeployment, in this namespace.'),
    uid: name("That object's UID. One that was restored from a backup has another, and refuses the command."),
    buildID: name(
      "The build that it is about. For a rollout's verbs, the target that you saw: if that has changed, it is refused.",
    ),
    expiresAt: timestamp().describe(
      'At most 24 hours away, or 2 minutes for the verbs of a namespace. It is refused from then on, so that it cannot run by surprise.',
    ),
    requestedBy: z
      .string()
      .min(1)
      .max(LONGEST_USER)
      .describe('Your user name, as `kubectl auth whoami` prints it. The admission policy refuses any other.'),
    reason: z.string().max(LONGEST_REASON).optional().describe('Why, for the history.'),
    full: flag('For promote: skips all steps, gates, analysis and replay.'),
    atPercentage: z.number().optional().describe('For promote: the ramp that you saw. At any other, it is refused.'),
    toBuildID: name('For undo and move: the build to go to.'),
    toUnversioned: flag('For undo: goes back to unversioned workers.'),
    check: flag('For undo and move: replays the workflows first.'),
    at: timestamp().optional().describe('For restart: the mark that the pod templates get.'),
    scope: z.enum(['build', 'all']).optional().describe('For restart. Without it, the build must be the current one.'),
    refreshConnection: flag('For restart: also gives the pods the Connection as it is now.'),
    limit: z.int().min(1).max(MOST_LISTED_WORKFLOWS).optional().describe('For workflows: how many to list.'),
    only: workflowFilter.optional().describe('For workflows, move and unpin: which workflows.'),
    dryRun: flag('For move and unpin: only counts.'),
    destination: name('For notifyTest. Without it, every destination that is subscribed to in this namespace.'),
  }),
  { cel: 'self == oldSelf', message: 'a command cannot be changed; create another' },
  {
    cel: `${IS_ABOUT_NAMESPACE} || (${NAMES_A_BUILD.join(' && ')})`,
    holds: () => true,
    message: 'this verb needs workerDeployment, uid and buildID',
  },
  {
    cel: `!(${IS_ABOUT_NAMESPACE}) || !(${OF_WORKER_VERBS.join(' || ')})`,
    holds: () => true,
    message: `${NAMESPACE_VERBS.join(', ')} are about the whole namespace; remove workerDeployment and the fields of other verbs`,
  },
  {
    cel: "self.verb == 'notifyTest' || !has(self.destination)",
    holds: () => true,
    message: 'destination applies only to notifyTest; remove it',
  },
);

export const rolloutCommandStatus = z.object({
  state: z.string().optional().describe('Pending once the controller has taken it up, then Accepted or Refused.'),
  verified: requester.shape.verified,
  message: z.string().optional().describe('What happens now, or why it was refused.'),
  time: timestamp().optional().describe('When it was answered.'),
  pinned: z.int().optional().describe('For workflows, move and unpin: how many open workflows it is about.'),
  workflows: z.array(pinnedWorkflow).optional().describe('For workflows: the oldest of them, oldest first.'),
});

export type RolloutCommandSpec = z.output<typeof rolloutCommandSpec>;
export type RolloutCommandStatus = z.output<typeof rolloutCommandStatus>;

export interface RolloutCommand extends KubeObject {
  spec: RolloutCommandSpec;
  status?: RolloutCommandStatus;
}

export const rolloutFreezeSpec = requester;

/** While one exists, every rollout in its namespace is held. It has no status, so a backup keeps all of it. */
export interface RolloutFreeze extends KubeObject {
  spec?: z.output<typeof rolloutFreezeSpec>;
}
