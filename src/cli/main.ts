#!/usr/bin/env node
// The whole package's entry point. Those of the plugin and the image, which leave commands out, are in editions/.
import type { Command } from 'commander';
import { registerDashboard } from '../dashboard/register.ts';
import { runProgram } from './program.ts';
import { controllerCommand, registerSandbox } from './register-sandbox.ts';

await runProgram(registerDashboard, registerSandbox, registerDemo);

function registerDemo(program: Command): void {
  program
    .command('demo')
    .description('roll real workers from one build to the next in a sandbox, and check each step')
    .option('--dashboard', 'play it in the dashboard, and stay until Ctrl-C')
    .option('--no-open', "print the dashboard's address, and open no browser")
    .action(async (options: { dashboard?: boolean; open: boolean }) => {
      await (await import('../demo/demo.ts')).runDemo(controllerCommand, options);
    });
}
