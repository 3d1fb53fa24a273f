import { Command, InvalidArgumentError } from 'commander';
import { wholeNumber } from '../../src/plugin/arguments.ts';

const MEASURES = ['edit', 'idle', 'reaction', 'overrun', 'restart', 'sunset', 'draining'] as const;
export type MeasureName = (typeof MEASURES)[number];

export interface Options {
  controller: string;
  crds?: string;
  sizes: number[];
  perNamespace: number;
  measures: MeasureName[];
  rounds: number;
  samples: number;
  idleSeconds: number;
  again?: boolean;
}

const LARGEST_FLEET = 1_000;

/** As the chart runs it, but on loopback. */
const SHIFTBOSS = [
  `'${process.execPath}' dist/shiftboss.js run --leader-elect`,
  '--health-probe-bind-address=127.0.0.1:0 --metrics-bind-address=127.0.0.1:0 --metrics-secure',
].join(' ');

export function readOptions(): Options {
  return new Command('npm run bench --')
    .description('Measures a controller from outside, on fleets of WorkerDeployments in a sandbox. Needs Linux.')
    .option('--controller <command>', 'shell command that runs the controller, given KUBECONFIG', SHIFTBOSS)
    .option('--crds <file>', "YAML file of that controller's CRDs (default: Shiftboss's)")
    .option('--sizes <counts>', 'fleet sizes, as a comma list', parseSizes, [30, 300])
    .option('--per-namespace <count>', 'objects in each Kubernetes namespace', wholeNumber(1), 30)
    .option(
      '--measures <names>',
      `comma list of ${MEASURES.join(', ')}`,
      parseMeasures,
      MEASURES.filter((name) => name !== 'sunset' && name !== 'draining'),
    )
    .option('--rounds <count>', 'builds that every object goes through, the first included', wholeNumber(1), 4)
    .option('--samples <count>', 'rollouts for each of reaction and overrun', wholeNumber(1), 20)
    .option('--idle-seconds <count>', 'how long a fleet at rest is watched', wholeNumber(1), 192)
    .option('--again', 'keep the last fleet: each input line lists measures to repeat on a restarted controller')
    .parse()
    .opts<Options>();
}

export function parseMeasures(text: string): MeasureName[] {
  return text.split(',').map((word) => {
    const name = MEASURES.find((known) => known === word.trim());
    if (!name) throw new InvalidArgumentError(`"${word}" is not one of ${MEASURES.join(', ')}.`);
    return name;
  });
}

function parseSizes(text: string): number[] {
  return [...new Set(text.split(',').map(wholeNumber(1, LARGEST_FLEET)))].sort((a, b) => a - b);
}
