import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseText, parseTimeout, wholeNumber } from '../plugin/arguments.ts';

// Apart from the commands, so that parsing flags loads none of Temporal's client.

export interface AccessOptions {
  address: string;
  namespace: string;
  apiKey?: string;
  apiKeyFile?: string;
  tls?: boolean;
  tlsCertPath?: string;
  tlsCertData?: string;
  tlsKeyPath?: string;
  tlsKeyData?: string;
  tlsCaPath?: string;
  tlsCaData?: string;
  tlsServerName?: string;
}

export interface ReplayOptions extends AccessOptions {
  deployment?: string;
  build?: string;
  query?: string;
  file?: string[];
  baseline?: string;
  maxWorkflows: number;
  maxHistoryMib: number;
  timeout: number;
  showFailures?: boolean;
  output?: 'json';
}

export const DEFAULT_HISTORY_MIB = 10;

function parseBoolean(text: string): boolean | undefined {
  if (!/^(true|false|1|0|)$/i.test(text)) throw new InvalidArgumentError('Write true or false.');
  return text === '' ? undefined : /^(true|1)$/i.test(text);
}

/** The flags and variables of Temporal's own CLI. */
function addAccessOptions(command: Command): Command {
  const option = (flags: string, variable: string, description: string) =>
    new Option(flags, description).env(`TEMPORAL_${variable}`);
  const options = [
    option('--address <host:port>', 'ADDRESS', "Temporal's frontend").default('localhost:7233'),
    option('-n, --namespace <name>', 'NAMESPACE', 'the Temporal namespace').default('default'),
    option('--api-key <key>', 'API_KEY', 'an API key'),
    option('--api-key-file <path>', 'API_KEY_FILE', 'a file that holds one'),
    option('--tls [boolean]', 'TLS', 'use TLS, which the other credentials imply')
      .argParser(parseBoolean)
      .preset('true'),
    option('--tls-cert-path <path>', 'TLS_CLIENT_CERT_PATH', 'a client certificate'),
    option('--tls-cert-data <pem>', 'TLS_CLIENT_CERT_DATA', 'the same, as text'),
    option('--tls-key-path <path>', 'TLS_CLIENT_KEY_PATH', 'its key'),
    option('--tls-key-data <pem>', 'TLS_CLIENT_KEY_DATA', 'the same, as text'),
    option('--tls-ca-path <path>', 'TLS_SERVER_CA_CERT_PATH', "the server's certificate authority"),
    option('--tls-ca-data <pem>', 'TLS_SERVER_CA_CERT_DATA', 'the same, as text'),
    option('--tls-server-name <name>', 'TLS_SERVER_NAME', "the name in the server's certificate"),
  ];
  for (const one of options) command.addOption(one);
  return command;
}

/** `saveMemory` is called before the checker loads, which has a limit on its memory. */
export function registerReplay(program: Command, saveMemory: () => void): void {
  addAccessOptions(program.command('replay-checker', { hidden: true })).action(async (options: AccessOptions) => {
    saveMemory();
    await (await import('./checker.ts')).runChecker(options);
    process.exit(0);
  });

  const replay = program
    .command('replay')
    .description("replay real histories on a worker's command, with no Kubernetes and no effect on them")
    .usage('[options] -- COMMAND...')
    .argument('<command...>', 'what starts your worker. It must connect to TEMPORAL_ADDRESS')
    .option(
      '--deployment <name>',
      "the open auto-upgrade workflows of this deployment, by Temporal's name for it",
      parseText,
    )
    .option('--build <id>', "with --deployment: that build's open workflows instead, pinned ones too", parseText)
    .option('--query <filter>', 'the workflows that match this list filter, open or not', parseText)
    .addOption(
      new Option(
        '-f, --file <path>',
        'an exported history, or a directory of them, in place of a server. Repeat it for more',
      )
        .argParser((path, earlier: string[] | undefined) => [...(earlier ?? []), parseText(path)])
        .conflicts(['deployment', 'build', 'query']),
    )
    .option(
      '--baseline <command line>',
      'starts the present build, in a shell. A run that fails there too is skipped',
      parseText,
    )
    .option('--max-workflows <count>', 'how many to take from a server', wholeNumber(1, 100_000), 200)
    .option('--max-history-mib <size>', 'skip a history that is larger', wholeNumber(1, 100), DEFAULT_HISTORY_MIB)
    .addOption(
      new Option('--timeout <duration>', 'for each worker, or 0 for no limit')
        .argParser(parseTimeout)
        .default(300_000, '5m'),
    )
    .option('--show-failures', "print the worker's own words and output, which may quote workflows' data")
    .addOption(new Option('-o, --output <format>', 'print data instead of a table').choices(['json']));
  addAccessOptions(replay).action(async (command: string[], options: ReplayOptions) => {
    process.exitCode = (await (await import('./command.ts')).replay(command, options)) ? 0 : 1;
  });
}
