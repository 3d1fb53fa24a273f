import { Command, InvalidArgumentError } from 'commander';

const MEASURES = ['edit', 'idle', 'reaction', 'overrun', 'restart', 'sunset'] as const;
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
    .option('--per-namespace <count>', 'objects in each Kubernetes namespace', parseCount, 30)
    .option(
      '--measures <names>',
      `comma list of ${MEASURES.join(', ')}`,
      parseMeasures,
      MEASURES.filter((name) => name !== 'sunset'),
    )
    .option('--rounds <count>', 'builds that every object goes through, the first included', parseCount, 4)
    .option('--samples <count>', 'rollouts for each of reaction and overrun', parseCount, 20)
    .option('--idle-seconds <count>', 'how long a fleet at rest is watched', parseCount, 192)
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
  const sizes = [...new Set(text.split(',').map(parseCount))].sort((a, b) => a - b);
  if (sizes.some((size) => size > LARGEST_FLEET))
    throw new InvalidArgumentError(`A sandbox holds at most ${LARGEST_FLEET}.`);
  return sizes;
}

function parseCount(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError('Write a whole number, 1 or more.');
  return Number(text);
}
