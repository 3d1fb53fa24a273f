#!/usr/bin/env node
// The image's entry point. It lacks the commands that need a browser, or that install and start servers.
import { absent, runProgram } from '../program.ts';

await runProgram(
  absent('dashboard', 'the image has no dashboard. Install the plugin, and run `kubectl shiftboss dashboard`'),
  absent('sandbox', 'the image has no sandbox. Install the plugin, and run `kubectl shiftboss sandbox`'),
  absent('demo', 'the image has no demo. Run `npm run demo` in a checkout'),
);
