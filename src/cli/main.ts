#!/usr/bin/env node
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { registerDashboard } from '../dashboard/register.ts';
import { registerMigration } from '../migrate/register.ts';
import { registerPlugin } from '../plugin/register.ts';
import { registerReplay } from '../replay/options.ts';
import type { VersionChoice } from '../sandbox/sandbox.ts';
import { messageOf } from '../support/errors.ts';
import { favourMemoryOverSpeed } from './engine.ts';
import { addRunOptions, type RunOptions, withGoFlags } from './run-options.ts';
import { addTemplateOptions, type TemplateOptions, templateFlags, templateSettings } from './template-options.ts';

// A dependency's warning about Node's own modules is nothing that a user can act on, and would break the JSON log.
process.noDeprecation = true;
// As when the output is piped into `head`.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

// Each command loads its code when it runs, so that none pays for the others.
const program = new Command('shiftboss')
  .description('Rolls out Temporal workers on Kubernetes with Worker Versioning')
  .version(manifest.version);

registerPlugin(program);
registerDashboard(program);
registerMigration(program);
registerReplay(program, favourMemoryOverSpeed);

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

type SandboxFlags = TemplateOptions & VersionChoice & { controller: boolean };

addTemplateOptions(program.command('sandbox'))
  .description('run Kubernetes, Temporal and the controller on this machine, until Ctrl-C')
  .option('--no-controller', 'leave the controller out, to run one yourself')
  .option('--kubernetes-version <version>', 'the Kubernetes to run, such as 1.30 or 1.30.3')
  .option(
    '--temporal-cli <version or path>',
    'the Temporal CLI whose server to run: a version, or a `temporal` program',
  )
  .action(async ({ controller, kubernetesVersion, temporalCli, ...options }: SandboxFlags) => {
    const [{ runSandbox }, { customResourceDefinitions }, { admissionPolicy }] = await Promise.all([
      import('./sandbox.ts'),
      import('../api/crds.ts'),
      import('../api/admission-policy.ts'),
    ]);
    const templates = templateSettings(options);
    await runSandbox({
      kubernetesVersion,
      temporalCli,
      manifests: [...customResourceDefinitions(), ...admissionPolicy(templates)],
      controllerCommand: controller
        ? (kubeconfig) => [...controllerCommand(kubeconfig), ...templateFlags(templates)]
        : undefined,
    });
  });

program
  .command('demo')
  .description('roll real workers from one build to the next in a sandbox, and check each step')
  .option('--dashboard', 'play it in the dashboard, and stay until Ctrl-C')
  .option('--no-open', "print the dashboard's address, and open no browser")
  .action(async (options: { dashboard?: boolean; open: boolean }) => {
    await (await import('../demo/demo.ts')).runDemo(controllerCommand, options);
  });

function controllerCommand(kubeconfig: string): string[] {
  const self = [process.execPath, ...process.execArgv, fileURLToPath(import.meta.url)];
  return [
    ...self,
    'run',
    '--kubeconfig',
    kubeconfig,
    '--health-probe-bind-address',
    '0',
    '--replay-image',
    'shiftboss',
  ];
}

try {
  const words = process.argv.slice(2);
  await program.parseAsync(words[0] === 'run' ? withGoFlags(words) : words, { from: 'user' });
} catch (error) {
  console.error(`shiftboss: ${messageOf(error)}`);
  process.exit(1);
}
