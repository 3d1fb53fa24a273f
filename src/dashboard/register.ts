import type { Command } from 'commander';
import { wholeNumber } from '../plugin/arguments.ts';
import { exitWith, withClusterOptions } from '../plugin/command-line.ts';
import type { DashboardOptions } from './command.ts';

export function registerDashboard(program: Command): void {
  withClusterOptions(program.command('dashboard').helpGroup('Rollout commands:'))
    .description('show the fleet and each rollout in a browser; -n takes a comma list')
    .option('--port <number>', 'the port on 127.0.0.1 (default: any that is free)', wholeNumber(0, 65_535))
    .option('--no-open', 'print the address, and open no browser')
    .option('--read-only', 'refuse every command, whatever your rights')
    .action((options: DashboardOptions) =>
      exitWith(async () => (await import('./command.ts')).serveDashboard(options)),
    );
}
