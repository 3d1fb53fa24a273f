import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { VersionChoice } from '../sandbox/sandbox.ts';
import { addTemplateOptions, type TemplateOptions, templateFlags, templateSettings } from './template-options.ts';

type SandboxFlags = TemplateOptions & VersionChoice & { controller: boolean };

export function registerSandbox(program: Command): void {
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
        commandName: program.name(),
        manifests: [...customResourceDefinitions(), ...admissionPolicy(templates)],
        controllerCommand: controller
          ? (kubeconfig) => [...controllerCommand(kubeconfig), ...templateFlags(templates)]
          : undefined,
      });
    });
}

/** The command that starts this same program as a sandbox's controller. */
export function controllerCommand(kubeconfig: string): string[] {
  const self = [process.execPath, ...process.execArgv, resolve(process.argv[1] ?? '')];
  const flags = ['--kubeconfig', kubeconfig, '--health-probe-bind-address', '0', '--replay-image', 'shiftboss'];
  return [...self, 'run', ...flags];
}
