#!/usr/bin/env node
import { Command } from 'commander';
import { messageOf } from '../support/errors.ts';

const program = new Command('shiftboss').description('Rolls out Temporal workers on Kubernetes with Worker Versioning');

try {
  await program.parseAsync();
} catch (error) {
  console.error(`shiftboss: ${messageOf(error)}`);
  process.exit(1);
}
