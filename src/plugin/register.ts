import { basename } from 'node:path';
import { Argument, type Command, Option } from 'commander';
import { MOST_LISTED_WORKFLOWS } from '../api/names.ts';
import { parseText, wholeNumber, withoutEquals } from './arguments.ts';
import {
  acceptClusterOptionsFirst,
  exitWith,
  namedCommand,
  onCluster,
  onObject,
  outputOption,
  timeoutOption,
  withClusterOptions,
  withCommandOptions,
} from './command-line.ts';
import type {
  ClusterOptions,
  CommandOptions,
  DataFormat,
  FleetOptions,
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

const REPLAY_TAKES_LONGER = { timeout: 15 * 60_000 };

const VERBS: [PlainVerb, description: string, ...Option[]][] = [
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
    'hold the routing on an earlier build; also named rollback',
    new Option('--to-build <id>', 'the build to go back to (default: the previous one)').argParser(parseText),
    new Option('--to-unversioned', 'go back to unversioned workers').conflicts('toBuild'),
    new Option('--check', 'go back only if the auto-upgrade workflows replay on that build')
      .implies(REPLAY_TAKES_LONGER)
      .conflicts('toUnversioned'),
    new Option('-y, --yes', 'do not ask before going to a build that was judged bad'),
  ],
];

/** Adds the operator's commands. Each loads its code when it runs, so that none pays for the others. */
export function registerPlugin(program: Command): void {
  if (basename(process.argv[1] ?? '').startsWith('kubectl-')) program.name('kubectl shiftboss');
  program.configureHelp({
    subcommandTerm: (command) => `${command.name()} ${command.usage()}`.replace(' [options]', ''),
  });
  acceptClusterOptionsFirst(program);
  program.commandsGroup('Rollout commands:');
  addReadingCommands(program);
  addFleetVerb(program, 'pause', 'hold a rollout where it is');
  addFleetVerb(program, 'resume', 'carry on with a paused rollout');
  addVerbs(program);
  addNamespaceCommands(program);
  addWorkflowCommands(program);
  addOfflineCommands(program);
  program.commandsGroup('Other commands:').helpCommand(true);
}

const sendVerb = (verb: PlainVerb) =>
  onObject<VerbOptions>(async (session, name, options) =>
    (await import('./commands/verb.ts')).sendVerb(session, name, verb, options),
  );

function addVerbs(program: Command): void {
  for (const [verb, description, ...options] of VERBS) {
    const command = namedCommand(program, verb === 'skipReplay' ? 'skip-replay' : verb, description);
    for (const option of options) command.addOption(option);
    if (verb === 'undo') command.alias('rollback');
    withCommandOptions(command).action(sendVerb(verb));
  }
}

function addFleetVerb(program: Command, verb: 'pause' | 'resume', description: string): void {
  const command = namedCommand(program, verb, description, true)
    .option('--all', `${verb} every rollout in the namespace`)
    .option('-A, --all-namespaces', `${verb} those of every namespace`)
    .option('-l, --selector <labels>', `${verb} those with these labels`, (text) => parseText(withoutEquals(text)));
  withCommandOptions(command).action((words: string[], options: ClusterOptions & FleetOptions & CommandOptions) => {
    const isFleet = !!(options.all ?? options.allNamespaces ?? options.selector);
    if (isFleet === words.length > 0) command.error('error: give either a name, or one of -l, -A and --all');
    if (!isFleet) return sendVerb(verb)(words, options);
    return onCluster(options, async (session) =>
      (await import('./commands/fleet.ts')).sendToFleet(session, verb, options),
    );
  });
}

function addNamespaceCommands(program: Command): void {
  const add = (parent: Command, name: string, description: string) =>
    withCommandOptions(withClusterOptions(parent.command(name).description(description)));
  const send = (
    verb: 'freeze' | 'thaw' | 'notifyTest',
    options: ClusterOptions & CommandOptions,
    destination?: string,
  ) =>
    onCluster(options, async (session) =>
      (await import('./commands/namespace.ts')).sendToNamespace(session, { verb, destination }, options),
    );
  type Options = ClusterOptions & CommandOptions;
  add(program, 'freeze', 'hold every rollout in a namespace, also those that start later').action((options: Options) =>
    send('freeze', options),
  );
  add(program, 'thaw', "end a namespace's freeze").action((options: Options) => send('thaw', options));
  const notify = program.command('notify').description('send a sample notification').usage('test [destination]');
  add(notify, 'test', 'send a sample to one destination, or to all that the namespace subscribes to')
    .argument('[destination]', 'the name of a destination', parseText)
    .action((destination: string | undefined, options: Options) => send('notifyTest', options, destination));
}

function addReadingCommands(program: Command): void {
  withClusterOptions(program.command('list').description('list WorkerDeployments'))
    .option('-A, --all-namespaces', 'list those of every namespace')
    .option('-l, --selector <labels>', 'list only those with these labels', withoutEquals)
    .option('-w, --watch', 'keep the list up to date, until Ctrl-C')
    .addOption(
      new Option('--attention [only]', 'put those that need a person first, or list only those').choices(['only']),
    )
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

  namedCommand(program, 'history', 'list past builds and rollouts, and who steered them')
    .addOption(outputOption())
    .action(
      onObject<{ output?: DataFormat }>(async (session, name, { output }) =>
        (await import('./commands/history.ts')).history(session, name, output),
      ),
    );
}

function addWorkflowCommands(program: Command): void {
  withCommandOptions(
    withFilterOptions(namedCommand(program, 'workflows', 'list the oldest workflows that are pinned to a build')),
  )
    .requiredOption('--build <id>', 'the build, or "current"', parseText)
    .option('--limit <count>', 'how many to list', wholeNumber(1, MOST_LISTED_WORKFLOWS), 20)
    .addOption(outputOption())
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
  return withCommandOptions(withFilterOptions(namedCommand(program, name, description)))
    .option('--dry-run', 'count them, and change none')
    .option('-y, --yes', 'do not ask')
    .option('--no-wait', 'return once it has begun');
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
