import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../api/duration.ts';
import { parseCount } from '../plugin/arguments.ts';
import { LOG_LEVELS, type LogLevel } from '../support/log-levels.ts';
import { addTemplateOptions, parseBoolean, type TemplateOptions } from './template-options.ts';

export interface BindAddress {
  /** All interfaces when absent. */
  host?: string;
  port: number;
}

export interface RunOptions extends TemplateOptions {
  kubeconfig?: string;
  healthProbeBindAddress: BindAddress | false;
  metricsBindAddress: BindAddress | false;
  metricsSecure?: boolean;
  leaderElect?: boolean;
  watchNamespaces?: string[];
  watchLabelSelector?: string;
  predecessorIdentities?: string[];
  defaultMinVersionsToKeep?: number;
  settledCheckInterval: number;
  prometheusAddress?: URL;
  prometheusBearerTokenFile?: string;
  prometheusHeadersDir?: string;
  serviceAccountTokenPath?: string;
  replayImage?: string;
  notificationDestination?: string[];
  clusterName?: string;
  logLevel: LogLevel;
}

/** Six calls in this time are under one a minute, and three more minutes of a poller's silence keep within ten. */
const SETTLED_INTERVAL_MS = 384_000;

export function addRunOptions(command: Command): Command {
  const inCluster = process.env.KUBERNETES_SERVICE_HOST !== undefined;
  // Temporal's Go controller takes these, and they do nothing there either. Its log is always JSON, and so is ours.
  for (const flag of ['devel', 'encoder', 'log-level', 'stacktrace-level', 'time-encoding'])
    command.addOption(new Option(`--zap-${flag} [value]`).hideHelp());
  return addTemplateOptions(command)
    .option('--kubeconfig <file>', 'cluster to manage (default: KUBECONFIG, ~/.kube/config, then the service account)')
    .addOption(
      new Option('--health-probe-bind-address <address>', 'where /healthz and /readyz are served; 0 turns them off')
        .argParser(parseBindAddress)
        .default({ host: inCluster ? undefined : '127.0.0.1', port: 8081 }, ':8081 in a pod, else 127.0.0.1:8081'),
    )
    .addOption(
      new Option('--metrics-bind-address <address>', 'where /metrics is served; 0 turns it off')
        .argParser(parseBindAddress)
        .default(inCluster && { port: 8080 }, ':8080 in a pod, else 0'),
    )
    .option(
      '--metrics-secure [boolean]',
      'serve metrics over HTTPS, and only to those who may get /metrics',
      parseBoolean,
    )
    .option('--leader-elect [boolean]', 'act only while holding a Lease, so that replicas can stand by', parseBoolean)
    .addOption(
      new Option('--watch-namespaces <names>', 'manage only these, as a comma list')
        .env('WATCH_NAMESPACES')
        .argParser(parseNamespaces),
    )
    .option(
      '--watch-label-selector <selector>',
      'manage only the WorkerDeployments with these labels, under a Lease of their own',
    )
    .option(
      '--predecessor-identities <identities>',
      'Temporal manager identities to take over from, as a comma list',
      parseList,
    )
    .option(
      '--default-min-versions-to-keep <count>',
      'prune version records wherever sunset.minVersionsToKeep is not set',
      parseCount,
    )
    .addOption(
      new Option('--settled-check-interval <duration>', "how often a settled WorkerDeployment's pollers are checked")
        .argParser(parseInterval)
        .default(SETTLED_INTERVAL_MS, '6m24s'),
    )
    .option('--prometheus-address <url>', 'the Prometheus that rollout.analysis.prometheus queries', parseHttpUrl)
    .option('--prometheus-bearer-token-file <path>', 'a token for Prometheus, read for each query')
    .option('--prometheus-headers-dir <path>', 'headers for Prometheus, one in each file, read for each query')
    .option(
      '--service-account-token-path <path>',
      "the controller's own projected token, for a ClusterConnection's serviceAccountToken",
    )
    .option(
      '--replay-image <image>',
      "the controller's own image, which turns replay checks on. They need the right to make pods",
    )
    .option(
      '--notification-destination <json>',
      'a place for notifications, with its name, type and secret; may be repeated',
      (text: string, earlier: string[] | undefined) => [...(earlier ?? []), text],
    )
    .option('--cluster-name <name>', 'what notifications call this cluster')
    .addOption(new Option('--log-level <level>', 'least level to log').choices(LOG_LEVELS).default('info'));
}

function parseBindAddress(text: string): BindAddress | false {
  if (text === '0') return false;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535)
    throw new InvalidArgumentError('Write HOST:PORT, :PORT, or 0 for none.');
  return { host: bracketed ?? (plain || undefined), port: Number(port) };
}

/** Go's flag package takes `-flag` for `--flag`. */
export function withGoFlags(words: string[]): string[] {
  return words.map((word) => word.replace(/^-([a-z]{2}[a-z-]*)(?==|$)/, '--$1'));
}

function parseList(text: string): string[] {
  return [...new Set(text.split(',').map((item) => item.trim()))].filter((item) => item !== '');
}

function parseNamespaces(text: string): string[] {
  const names = parseList(text);
  const bad = names.find((name) => !/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name));
  if (bad) throw new InvalidArgumentError(`"${bad}" is not the name of a namespace.`);
  return names;
}

function parseHttpUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InvalidArgumentError('Write a URL such as http://prometheus.monitoring:9090.');
  return url;
}

function parseInterval(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined || ms < 1000) throw new InvalidArgumentError('Write a duration of 1s or more, such as 5m.');
  return Math.round(ms);
}
