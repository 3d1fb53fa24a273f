import * as z from 'zod';
import { analysisSpec } from './analysis-spec.ts';
import { duration, durationOfAtLeastASecond, exactlyOneOf, keySelector, withRules } from './fields.ts';
import { bounded } from './limits.ts';
import { replaySpec } from './replay.ts';

const MOST_STEPS = 20;
const INPUT_KIB = 64;

const INCREASING = 'each rampPercentage must be greater than the one before; reorder or remove steps';

const inputFrom = withRules(
  z.object({
    configMapKeyRef: keySelector('ConfigMap').optional().describe('Reads the input from a ConfigMap.'),
    secretKeyRef: keySelector('Secret').optional().describe('Reads the input from a Secret.'),
  }),
  exactlyOneOf(['configMapKeyRef', 'secretKeyRef'], 'set exactly one of configMapKeyRef and secretKeyRef'),
);

const gate = withRules(
  z.object({
    workflowType: z.string().min(1).describe('The workflow to run.'),
    input: bounded(z.unknown(), INPUT_KIB, 'put it in a ConfigMap, and use inputFrom')
      .optional()
      .describe("The workflow's one argument, as any JSON value."),
    inputFrom: inputFrom
      .optional()
      .describe('Where to read the argument when the gate starts. Its bytes are sent as they are.'),
    encoding: z
      .enum(['json/plain', 'json/protobuf', 'binary/plain', 'binary/protobuf'])
      .optional()
      .describe("The argument's payload encoding. Default json/plain."),
    messageType: z.string().optional().describe('The full protobuf message name, for the two protobuf encodings.'),
    taskQueues: z
      .array(z.string().min(1).max(1000))
      .min(1)
      .max(50)
      .optional()
      .describe("The workflow task queues to run it on. Default: all of the build's."),
    timeout: durationOfAtLeastASecond().optional().describe('How long a run may take before it fails. Default 1h.'),
  }),
  {
    cel: "self.?encoding.orValue('') != 'binary/protobuf' || has(self.messageType)",
    holds: ({ encoding, messageType }) => encoding !== 'binary/protobuf' || messageType !== undefined,
    message: 'encoding binary/protobuf needs messageType',
  },
  {
    cel: "!has(self.messageType) || self.?encoding.orValue('').endsWith('/protobuf')",
    holds: ({ encoding, messageType }) => messageType === undefined || !!encoding?.endsWith('/protobuf'),
    message: 'messageType needs encoding json/protobuf or binary/protobuf; set one, or remove messageType',
  },
  {
    cel: "!self.?encoding.orValue('').startsWith('binary/') || has(self.inputFrom)",
    holds: ({ encoding, inputFrom }) => !encoding?.startsWith('binary/') || inputFrom !== undefined,
    message: 'a binary encoding reads its bytes from inputFrom; put them in a Secret or ConfigMap',
  },
  // CEL cannot see a field that has no type, so only the controller can check this.
).refine(({ input, inputFrom }) => input === undefined || !inputFrom, 'set input or inputFrom, not both');

const step = z.object({
  rampPercentage: z.int().min(1).max(99).describe('Share of new workflows that the target build gets, from 1 to 99.'),
  pauseDuration: durationOfAtLeastASecond()
    .optional()
    .describe('How long the step is held, such as 10m. Without it, until `shiftboss promote`.'),
  gate: gate
    .optional()
    .describe('A workflow that must complete during this step. If it fails, the rollout is aborted.'),
});

export const rolloutSpec = withRules(
  z.object({
    strategy: z
      .enum(['Manual', 'AllAtOnce', 'Progressive'])
      .default('AllAtOnce')
      .describe(
        'AllAtOnce makes a ready build current. Progressive ramps through steps first. Manual leaves routing to you.',
      ),
    steps: withRules(z.array(step).max(MOST_STEPS), {
      cel: 'self.map(s, s.rampPercentage).isSorted() && self.all(a, self.exists_one(b, b.rampPercentage == a.rampPercentage))',
      message: INCREASING,
    })
      .optional()
      .describe('The ramp of a Progressive rollout. After the last step the build becomes current.'),
    gate: gate
      .optional()
      .describe("A workflow that must complete on each of the new build's workflow queues before it gets traffic."),
    replay: replaySpec
      .optional()
      .describe('Replays open workflows on a build before it gets traffic, and before its pods are changed in place.'),
    analysis: analysisSpec
      .optional()
      .describe('Checks during the ramp and after it, which hold a step or abort the rollout.'),
    paused: z
      .boolean()
      .optional()
      .describe('Keeps traffic from moving to the target. Time paused does not count toward a step.'),
    progressDeadlineAbort: z
      .boolean()
      .optional()
      .describe('Aborts the rollout when progressDeadlineSeconds passes, instead of only reporting it.'),
    rollbackWindow: duration()
      .default('1h')
      .describe(
        'Going back to a build that stopped being current within this time skips the gate and the steps. 0s turns that off.',
      ),
    allowRemovedTaskQueues: z
      .boolean()
      .optional()
      .describe("Lets a build get traffic although it drops a task queue of the current build's that has work."),
    minAvailablePercentage: z
      .int()
      .min(0)
      .max(100)
      .optional()
      .describe(
        "An autoscaled build is raised to its coming share of the current build's pods. Traffic moves once this percentage of them is available. Default 100.",
      ),
  }),
  {
    cel: "self.?strategy.orValue('') != 'Progressive' || (has(self.steps) && size(self.steps) > 0)",
    holds: ({ strategy, steps }) => strategy !== 'Progressive' || (steps?.length ?? 0) > 0,
    message: 'strategy Progressive needs at least one entry in steps',
  },
).refine(
  ({ strategy, steps = [] }) =>
    strategy !== 'Progressive' ||
    steps.every((next, index) => next.rampPercentage > (steps[index - 1]?.rampPercentage ?? 0)),
  { path: ['steps'], message: INCREASING },
);

export type Gate = z.output<typeof gate>;
