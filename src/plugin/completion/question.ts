import type { Command, Option } from 'commander';
import { isOurType, withoutEquals } from '../arguments.ts';
import type { ClusterOptions } from '../options.ts';

/** A goal is a build that traffic or workflows would go to. */
export type Source = 'files' | 'contexts' | 'namespaces' | 'names' | 'builds' | 'goals';

/** What may come next on a command line. */
export interface Question {
  source: Source | string[];
  /** The start of the last word that is not part of the value, such as `wd/` or `--context=`. */
  prefix: string;
  cluster: ClusterOptions;
  name?: string;
}

const SOURCES: Record<string, Source> = {
  '--namespace': 'namespaces',
  '--context': 'contexts',
  '--kubeconfig': 'files',
  '--build': 'builds',
  '--to-build': 'goals',
  '--from': 'builds',
  '--to': 'goals',
};

/** Read from the commands' own definitions. The last word is the unfinished one, and may be empty. */
export function questionOf(program: Command, words: string[]): Question {
  const { command, values, operands, awaiting } = readWords(program, words.slice(0, -1));
  const last = words.at(-1) ?? '';
  const named = operands.filter((operand) => !isOurType(operand));
  const known = { cluster: clusterOptionsIn(values), name: named[0]?.split('/').at(-1), prefix: '' };
  const valuesOf = (option: Option) => option.argChoices ?? SOURCES[option.long ?? ''] ?? [];
  if (awaiting) return { ...known, source: valuesOf(awaiting) };
  const { option, attached } = optionIn(command, last);
  if (option && attached?.startsWith('='))
    return { ...known, source: valuesOf(option), prefix: last.slice(0, last.indexOf('=') + 1) };

  const help = command.createHelp();
  if (last.startsWith('-')) return { ...known, source: help.visibleOptions(command).flatMap(({ long }) => long ?? []) };
  if (command.commands.length > 0) return { ...known, source: help.visibleCommands(command).map((sub) => sub.name()) };
  const [argument] = command.registeredArguments;
  if (argument?.name() === 'file') return { ...known, source: 'files' };
  if (named.length > 0) return { ...known, source: [] };
  if (argument?.name() === 'name') return { ...known, source: 'names', prefix: last.slice(0, last.indexOf('/') + 1) };
  return { ...known, source: argument?.argChoices ?? [] };
}

function clusterOptionsIn(values: Record<string, string[]>): ClusterOptions {
  const last = (name: string) => values[name]?.at(-1);
  return {
    namespace: last('namespace'),
    context: last('context'),
    kubeconfig: last('kubeconfig'),
    as: last('as'),
    asGroup: values.asGroup,
    asUid: last('asUid'),
  };
}

function readWords(program: Command, words: string[]) {
  let command = program;
  let awaiting: Option | undefined;
  const values: Record<string, string[]> = {};
  const note = (option: Option, value: string) => (values[option.attributeName()] ??= []).push(value);
  const operands: string[] = [];
  for (const word of words) {
    if (awaiting) {
      note(awaiting, word);
      awaiting = undefined;
    } else if (word.startsWith('-')) {
      const { option, attached } = optionIn(command, word);
      if (option && attached) note(option, withoutEquals(attached));
      else awaiting = option;
    } else if (command.commands.length > 0)
      command = command.commands.find((sub) => [sub.name(), ...sub.aliases()].includes(word)) ?? command;
    else operands.push(word);
  }
  return { command, values, operands, awaiting };
}

/** The option with a value that a word begins, and the rest of the word. */
function optionIn(command: Command, word: string): { option?: Option; attached?: string } {
  const [, flag, attached] = /^(--[^=]+|-[^-])(.*)$/.exec(word) ?? [];
  if (!flag) return {};
  return {
    option: command.options.find(({ required, long, short }) => required && [long, short].includes(flag)),
    attached,
  };
}
