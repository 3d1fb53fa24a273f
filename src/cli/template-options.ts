import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  type AllowedResource,
  DEFAULT_ALLOWED_RESOURCES,
  parseAllowedResources,
  type TemplateSettings,
} from '../api/allowed-resources.ts';
import { parseKinds } from '../plugin/arguments.ts';

export interface TemplateOptions {
  allowedResources: AllowedResource[];
  wrtHpaMatchLabelsStripTemporalPrefix?: boolean;
}

const STRIP_FLAG = '--wrt-hpa-match-labels-strip-temporal-prefix';
const STRIP_VARIABLE = 'WRT_HPA_MATCH_LABELS_STRIP_TEMPORAL_PREFIX';

/** The controller and the admission policy must be given the same. */
export function addTemplateOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--allowed-resources <kinds>', 'what a WorkerResourceTemplate may make, as Kind.group[=plural],...')
        .env('ALLOWED_KINDS')
        .argParser(parseKinds)
        .default(parseAllowedResources(DEFAULT_ALLOWED_RESOURCES), DEFAULT_ALLOWED_RESOURCES),
    )
    .addOption(
      new Option(`${STRIP_FLAG} [boolean]`, 'drop temporal_ from the metric labels and tokens of templates')
        .env(STRIP_VARIABLE)
        .argParser(parseBoolean),
    );
}

export function templateSettings(options: TemplateOptions): TemplateSettings {
  return {
    allowed: options.allowedResources,
    stripMetricPrefix: options.wrtHpaMatchLabelsStripTemporalPrefix ?? false,
  };
}

/** The flags that give another process these settings. */
export function templateFlags({ allowed, stripMetricPrefix }: TemplateSettings): string[] {
  const kinds = allowed.map(({ kind, group, plural }) => `${kind}.${group || 'core'}=${plural}`);
  return [`--allowed-resources=${kinds.join(',')}`, `${STRIP_FLAG}=${stripMetricPrefix}`];
}

/** As Go spells them. */
export function parseBoolean(text: string): boolean {
  if (/^(1|t|true)$/i.test(text)) return true;
  if (/^(0|f|false|)$/i.test(text)) return false;
  throw new InvalidArgumentError('Write true or false.');
}
