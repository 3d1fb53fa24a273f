#!/usr/bin/env node
// The small plugin's entry point. It lacks only the demo, whose worker needs Temporal's SDK with its native part.
import { registerDashboard } from '../../dashboard/register.ts';
import { absent, runProgram } from '../program.ts';
import { registerSandbox } from '../register-sandbox.ts';

await runProgram(
  registerDashboard,
  registerSandbox,
  absent('demo', "the plugin has no demo, whose worker needs Temporal's SDK. Run `npm run demo` in a checkout"),
);
