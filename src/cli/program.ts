import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { registerMigration } from '../migrate/register.ts';
import { withClusterOptions } from '../plugin/command-line.ts';
import { registerPlugin } from '../plugin/register.ts';
import { registerReplay } from '../replay/options.ts';
import { messageOf } from '../support/errors.ts';
import { favourMemoryOverSpeed } from './engine.ts';
import { addRunOptions, type RunOptions, withGoFlags } from './run-options.ts';
import { addTemplateOptions, type TemplateOptions, templateSettings } from './template-options.ts';

export type Registration = (program: Command) => void;

/** Runs the command line, with the commands that every edition has and those that `more` adds. */
export async function runProgram(...more: Registration[]): Promise<void> {
  // A dependency's warning about Node's own modules is nothing that a user can act on, and would break the JSON log.
  process.noDeprecation = true;
  // As when the output is piped into `head`.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

  // Each command loads its code when it runs, so that none pays for the others.
  const program = new Command('shiftboss')
    .description('Rolls out Temporal workers on Kubernetes with Worker Versioning')
    .version(manifest.version);
  registerPlugin(program);
  registerMigration(program);
  registerReplay(program, favourMemoryOverSpeed);
  registerController(program);
  for (const register of more) register(program);

  try {
    const words = process.argv.slice(2);
    await program.parseAsync(words[0] === 'run' ? withGoFlags(words) : words, { from: 'user' });
  } catch (error) {
    console.error(`shiftboss: ${messageOf(error)}`);
    process.exit(1);
  }
}

/** Stands in for a command that an edition lacks. Help does not list it, and any use of it fails with the reason. */
export function absent(name: string, reason: string): Registration {
  return (program) => {
    withClusterOptions(program.command(name, { hidden: true }))
      .description(reason)
      .helpOption(false)
      .allowUnknownOption()
      .allowExcessArguments()
      .action(() => {
        throw new Error(reason);
      });
  };
}

function registerController(program: Command): void {
  addRunOptions(program.command('run').description('run the controller')).action(async (options: RunOptions) => {
    favourMemoryOverSpeed();
    process.exit(await (await import('./run.ts')).run(options));
  });

  program
    .command('crds')
    .description('print the CustomResourceDefinitions, for `kubectl apply -f -`')
    .action(async () => {
      process.stdout.write((await import('./crds.ts')).crdsAsYaml());
    });

  addTemplateOptions(program.command('policy'))
    .description('print the admission policies, for `kubectl apply -f -`')
    .action(async (options: TemplateOptions) => {
      const [{ asYaml }, { admissionPolicy }] = await Promise.all([
        import('./crds.ts'),
        import('../api/admission-policy.ts'),
      ]);
      process.stdout.write(asYaml(admissionPolicy(templateSettings(options))));
    });
}
