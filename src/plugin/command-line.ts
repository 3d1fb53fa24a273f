import { type Command, Option } from 'commander';
import { messageOf } from '../support/errors.ts';
import { printable } from '../support/text.ts';
import { parseName, parseReason, parseText, parseTimeout, withoutEquals } from './arguments.ts';
import type { ClusterOptions } from './options.ts';
import type { Session } from './session.ts';

// What the definitions of the commands share.

const ANSWER_TIMEOUT_MS = 30_000;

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

export function withClusterOptions(command: Command): Command {
  return clusterOptions().reduce((next, option) => next.addOption(option), command);
}

/** As in `kubectl shiftboss -n shop get orders`. */
export function acceptClusterOptionsFirst(program: Command): void {
  const options = clusterOptions();
  for (const option of options) program.addOption(option.hideHelp());
  program.enablePositionalOptions().hook('preSubcommand', (_, command) => {
    for (const option of options) {
      const value: unknown = program.getOptionValue(option.attributeName());
      if (value === undefined) continue;
      const takers = [command, ...command.commands].filter((one) =>
        one.options.some(({ long }) => long === option.long),
      );
      if (takers.length === 0) program.error(`error: ${command.name()} takes no ${option.long}`);
      for (const taker of takers) taker.setOptionValueWithSource(option.attributeName(), value, 'cli');
    }
  });
}

export function namedCommand(program: Command, name: string, description: string, isOptional = false): Command {
  const usage = isOptional ? '[name] [options]' : '<name> [options]';
  const command = withClusterOptions(program.command(name).description(description).usage(usage));
  return command.argument(isOptional ? '[name...]' : '<name...>', 'a WorkerDeployment, as NAME or wd/NAME');
}

export function outputOption(...more: string[]): Option {
  const option = new Option('-o, --output <format>', 'output format').choices(['json', 'yaml', ...more]);
  const checkChoice = option.parseArg?.bind(option);
  return option.argParser((text: string) => checkChoice?.(withoutEquals(text), ''));
}

export function timeoutOption(description: string): Option {
  return new Option('--timeout <duration>', `${description}; 0 for no limit`).argParser(parseTimeout);
}

/** For every command that sends one to the controller. */
export function withCommandOptions(command: Command): Command {
  return command
    .option('--reason <text>', 'why, for the history', parseReason)
    .addOption(timeoutOption("how long to wait for the controller's answer").default(ANSWER_TIMEOUT_MS, '30s'));
}

export function onObject<T>(run: (session: Session, name: string, options: T) => Promise<boolean>) {
  return (words: string[], options: ClusterOptions & T) =>
    exitWith(async () => {
      const name = parseName(words);
      return (await import('./session.ts')).withSession(options, (session) => run(session, name, options));
    });
}

export function onCluster(options: ClusterOptions, run: (session: Session) => Promise<boolean>): Promise<void> {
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
