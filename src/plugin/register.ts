import { basename } from 'node:path';
import { Argument, type Command, Option } from 'commander';
import { MOST_LISTED_WORKFLOWS } from '../api/names.ts';
import { messageOf } from '../support/errors.ts';
import { printable } from '../support/text.ts';
import { parseName, parseText, parseTimeout, wholeNumber, withoutEquals } from './arguments.ts';
import type {
  ClusterOptions,
  DataFormat,
  GetOptions,
  LintOptions,
  ListOptions,
  MoveOptions,
  PlainVerb,
  StatusOptions,
  UnpinOptions,
  VerbOptions,
  WorkflowsOptions,
} from './options.ts';
import type { Session } from './session.ts';

const REPLAY_TAKES_LONGER = { timeout: 15 * 60_000 };

const VERBS: [PlainVerb, description: string, ...Option[]][] = [
  ['pause', 'hold a rollout where it is'],
  ['resume', 'carry on with a paused rollout'],
  [
    'promote',
    'end the present step or watch, or make a Manual build current',
    new Option('--full', 'skip all steps, gates, analysis and replay'),
  ],
  ['abort', 'take new workflows away from the target build'],
  ['retry', 'start an aborted, undone or failed rollout again'],
  ['skipReplay', 'let a rollout or a change in place go on without its replay check'],
  ['claim', "take Temporal's manager identity over, as for a rebuilt cluster"],
  [
    'restart',
    "replace a build's pods in place",
    new Option('--build <id>', 'the build (default: the current one)').argParser(parseText).conflicts('allVersions'),
    new Option('--all-versions', 'every build that has pods, one at a time, oldest first'),
    new Option('--refresh-connection', 'also give the pods the Connection as it is now'),
  ],
  [
    'undo',
    'hold the routing on an earlier build',
    new Option('--to-build <id>', 'the build to go back to (default: the previous one)').argParser(parseText),
    new Option('--to-unversioned', 'go back to unversioned workers').conflicts('toBuild'),
    new Option('--check', 'go back only if the auto-upgrade workflows replay on that build')
      .implies(REPLAY_TAKES_LONGER)
      .conflicts('toUnversioned'),
  ],
];

const ANSWER_TIMEOUT_MS = 30_000;

/** Adds the operator's commands. Each loads its code when it runs, so that none pays for the others. */
export function registerPlugin(program: Command): void {
  if (basename(process.argv[1] ?? '').startsWith('kubectl-')) program.name('kubectl shiftboss');
  program.configureHelp({
    subcommandTerm: (command) => `${command.name()} ${command.usage()}`.replace(' [options]', ''),
  });
  acceptClusterOptionsFirst(program);
  program.commandsGroup('Rollout commands:');
  addReadingCommands(program);
  for (const [verb, description, ...options] of VERBS) {
    const command = namedCommand(program, verb === 'skipReplay' ? 'skip-replay' : verb, description);
    for (const option of options) command.addOption(option);
    command
      .addOption(answerTimeoutOption())
      .action(
        onObject<VerbOptions>(async (session, name, options) =>
          (await import('./commands/verb.ts')).sendVerb(session, name, verb, options),
        ),
      );
  }
  addWorkflowCommands(program);
  addOfflineCommands(program);
  program.commandsGroup('Other commands:').helpCommand(true);
}

function addReadingCommands(program: Command): void {
  withClusterOptions(program.command('list').description('list WorkerDeployments'))
    .option('-A, --all-namespaces', 'list those of every namespace')
    .option('-l, --selector <labels>', 'list only those with these labels', withoutEquals)
    .addOption(outputOption('wide', 'name'))
    .action((options: ClusterOptions & ListOptions) =>
      onCluster(options, async (session) => (await import('./commands/list.ts')).list(session, options)),
    );

  namedCommand(program, 'get', 'show a rollout and its builds as a tree')
    .option('-w, --watch', 'keep it up to date, until Ctrl-C')
    .addOption(outputOption())
    .action(
      onObject<GetOptions>(async (session, name, options) =>
        (await import('./commands/get.ts')).get(session, name, options),
      ),
    );

  namedCommand(program, 'status', 'follow a rollout; exit 0 once it is complete, 1 if it fails')
    .addOption(timeoutOption('when to give up').default(0, 'never'))
    .addOption(
      new Option('--image <ref>', 'wait for the build with this image').argParser(parseText).conflicts('build'),
    )
    .option('--build <id>', 'wait for this build', parseText)
    .action(
      onObject<StatusOptions>(async (session, name, options) =>
        (await import('./commands/status.ts')).status(session, name, options),
      ),
    );

  namedCommand(program, 'history', 'list the builds that are remembered')
    .addOption(outputOption())
    .action(
      onObject<{ output?: DataFormat }>(async (session, name, { output }) =>
        (await import('./commands/history.ts')).history(session, name, output),
      ),
    );
}

function addWorkflowCommands(program: Command): void {
  withFilterOptions(namedCommand(program, 'workflows', 'list the oldest workflows that are pinned to a build'))
    .requiredOption('--build <id>', 'the build, or "current"', parseText)
    .option('--limit <count>', 'how many to list', wholeNumber(1, MOST_LISTED_WORKFLOWS), 20)
    .addOption(outputOption())
    .addOption(answerTimeoutOption())
    .action(
      onObject<WorkflowsOptions>(async (session, name, options) =>
        (await import('./commands/workflows.ts')).listWorkflows(session, name, options),
      ),
    );

  sweepingCommand(program, 'move', "pin a build's open workflows to another build")
    .option('--from <id>', 'the build that they leave', parseText)
    .option('--to <id>', 'the build that gets them, which must be able to replay them, or "current"', parseText)
    .addOption(
      new Option('--check', 'replay each on that build first, and move only those that pass').implies(
        REPLAY_TAKES_LONGER,
      ),
    )
    .addOption(
      new Option('--cancel', 'stop the move or unpin that is under way').conflicts([
        'from',
        'to',
        'dryRun',
        'check',
        'type',
        'id',
        'stuck',
      ]),
    )
    .action(
      onObject<MoveOptions>(async (session, name, options) =>
        (await import('./commands/move.ts')).move(session, name, options),
      ),
    );

  sweepingCommand(program, 'unpin', "remove the overrides that a move left on a build's workflows")
    .requiredOption('--build <id>', 'the build that they were moved to, or "current"', parseText)
    .action(
      onObject<UnpinOptions>(async (session, name, options) =>
        (await import('./commands/move.ts')).unpin(session, name, options),
      ),
    );
}

function withFilterOptions(command: Command): Command {
  return command
    .option('--type <name>', 'only workflows of this type', parseText)
    .option(
      '--id <workflow-id>',
      'only this workflow; may be repeated',
      (id: string, earlier: string[] | undefined) => [...(earlier ?? []), parseText(id)],
    )
    .option('--stuck', 'only workflows that keep failing a workflow task or an activity');
}

function sweepingCommand(program: Command, name: string, description: string): Command {
  return withFilterOptions(namedCommand(program, name, description))
    .option('--dry-run', 'count them, and change none')
    .option('-y, --yes', 'do not ask')
    .option('--no-wait', 'return once it has begun')
    .addOption(answerTimeoutOption());
}

function addOfflineCommands(program: Command): void {
  program
    .command('lint')
    .description('check manifests, without a cluster')
    .argument('<file...>', 'YAML or JSON files, directories of them, or - for standard input')
    .option('--strict', 'exit 1 on warnings too')
    .addOption(outputOption())
    .action((paths: string[], options: LintOptions) =>
      exitWith(async () => (await import('./commands/lint.ts')).lint(paths, options)),
    );

  program
    .command('completion')
    .description('print a completion script for a shell, or for kubectl')
    .addArgument(new Argument('<for>').choices(['bash', 'zsh', 'fish', 'kubectl']))
    .action(async (target: string) => {
      process.stdout.write((await import('./completion/scripts.ts')).COMPLETION_SCRIPTS[target] ?? '');
    });

  program
    .command('__complete', { hidden: true })
    .argument('[word...]')
    .action(async (words: string[]) => (await import('./commands/complete.ts')).complete(program, words));
}

function clusterOptions(): Option[] {
  return [
    new Option('-n, --namespace <name>', "namespace (default: the context's)").argParser(withoutEquals),
    new Option('--context <name>', 'kubeconfig context (default: the current one)').argParser(parseText),
    new Option('--kubeconfig <file>', 'kubeconfig (default: KUBECONFIG, then ~/.kube/config)').argParser(parseText),
    ...impersonationOptions(),
  ];
}

export function impersonationOptions(): Option[] {
  return [
    new Option('--as <user>', 'user or service account to impersonate').argParser(parseText),
    new Option('--as-group <group>', 'group to impersonate; may be repeated').argParser(
      (group: string, earlier: string[] | undefined) => [...(earlier ?? []), parseText(group)],
    ),
    new Option('--as-uid <uid>', 'UID to impersonate').argParser(parseText),
  ];
}

function withClusterOptions(command: Command): Command {
  return clusterOptions().reduce((next, option) => next.addOption(option), command);
}

/** As in `kubectl shiftboss -n shop get orders`. */
function acceptClusterOptionsFirst(program: Command): void {
  const options = clusterOptions();
  for (const option of options) program.addOption(option.hideHelp());
  program.enablePositionalOptions().hook('preSubcommand', (_, command) => {
    for (const option of options) {
      const value: unknown = program.getOptionValue(option.attributeName());
      if (value === undefined) continue;
      if (!command.options.some(({ long }) => long === option.long))
        program.error(`error: ${command.name()} takes no ${option.long}`);
      command.setOptionValueWithSource(option.attributeName(), value, 'cli');
    }
  });
}

function namedCommand(program: Command, name: string, description: string): Command {
  const command = program.command(name).description(description).usage('<name> [options]');
  return withClusterOptions(command).argument('<name...>', 'a WorkerDeployment, as NAME or wd/NAME');
}

function outputOption(...more: string[]): Option {
  const option = new Option('-o, --output <format>', 'output format').choices(['json', 'yaml', ...more]);
  const checkChoice = option.parseArg?.bind(option);
  return option.argParser((text: string) => checkChoice?.(withoutEquals(text), ''));
}

function timeoutOption(description: string): Option {
  return new Option('--timeout <duration>', `${description}; 0 for no limit`).argParser(parseTimeout);
}

function answerTimeoutOption(): Option {
  return timeoutOption("how long to wait for the controller's answer").default(ANSWER_TIMEOUT_MS, '30s');
}

function onObject<T>(run: (session: Session, name: string, options: T) => Promise<boolean>) {
  return (words: string[], options: ClusterOptions & T) =>
    exitWith(async () => {
      const name = parseName(words);
      return (await import('./session.ts')).withSession(options, (session) => run(session, name, options));
    });
}

function onCluster(options: ClusterOptions, run: (session: Session) => Promise<boolean>): Promise<void> {
  return exitWith(async () => (await import('./session.ts')).withSession(options, run));
}

/** `run` resolves to whether it succeeded. */
export async function exitWith(run: () => Promise<boolean>): Promise<void> {
  try {
    process.exitCode = (await run()) ? 0 : 1;
  } catch (error) {
    // It may quote the cluster or a file.
    throw new Error(printable(messageOf(error), 4000));
  }
}
