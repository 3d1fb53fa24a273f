import { type Command, Option } from 'commander';
import { DEFAULT_ALLOWED_RESOURCES, parseAllowedResources } from '../api/allowed-resources.ts';
import { parseCount, parseKinds, parseText, withoutEquals } from '../plugin/arguments.ts';
import { exitWith } from '../plugin/command-line.ts';
import { type ConvertOptions, type PreflightOptions, TARGETS } from './options.ts';

/** Adds the commands for coming from Temporal's Go controller, and for going back. */
export function registerMigration(program: Command): void {
  program
    .command('preflight')
    .description('report what a takeover from the Go controller would do; exit 1 on a hazard')
    .option('-n, --namespace <name>', 'check only this namespace (default: all)', withoutEquals)
    .option('--context <name>', 'kubeconfig context (default: the current one)', parseText)
    .option('--kubeconfig <file>', 'kubeconfig (default: KUBECONFIG, then ~/.kube/config)', parseText)
    .addOption(
      new Option('--default-min-versions-to-keep <count>', 'what the controller will be given')
        .argParser(parseCount)
        .conflicts('pruning'),
    )
    .option('--no-pruning', 'accept that version records are not pruned')
    .addOption(
      new Option('--allowed-resources <kinds>', 'what the controller will be given')
        .argParser(parseKinds)
        .default(parseAllowedResources(DEFAULT_ALLOWED_RESOURCES), DEFAULT_ALLOWED_RESOURCES),
    )
    .addOption(new Option('-o, --output <format>', 'output format').choices(['json', 'yaml']))
    .action((options: PreflightOptions) =>
      exitWith(async () => (await import('./preflight/command.ts')).preflight(options)),
    );

  program
    .command('convert')
    .description("rewrite manifests in the newest form, or in the Go controller's")
    .argument('<file...>', 'YAML or JSON files, or - for standard input')
    .addOption(new Option('--to <form>', 'go suits v1.8 and later').choices(TARGETS).default('shiftboss'))
    .addOption(
      new Option('--kinds-only', 'rename the deprecated kinds, and move no field, so that patches still fit').conflicts(
        ['to', 'deployment'],
      ),
    )
    .option(
      '--deployment <name>',
      'also turn this plain Deployment into a WorkerDeployment; may be repeated',
      (name: string, names?: string[]) => [...(names ?? []), parseText(name)],
    )
    .option('--connection <name>', 'its Connection', parseText)
    .option('--temporal-namespace <name>', 'its Temporal namespace', parseText)
    .option('-i, --in-place', 'rewrite the files instead of printing')
    .action((paths: string[], options: ConvertOptions) =>
      exitWith(async () => (await import('./convert/command.ts')).convert(paths, options)),
    );
}
