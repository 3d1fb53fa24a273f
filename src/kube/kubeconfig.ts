import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { parse } from 'yaml';
import { messageOf } from '../support/errors.ts';
import { listed } from '../support/text.ts';

// The client library refuses a name that two files share, lets the last file choose the context, and drops
// `tokenFile`. So files are merged here, by kubectl's rules.

export interface ClusterEntry {
  server?: string;
  'certificate-authority'?: string;
  'certificate-authority-data'?: string;
  'insecure-skip-tls-verify'?: boolean;
  'tls-server-name'?: string;
  'proxy-url'?: string;
  extensions?: { name: string; extension: unknown }[];
}

export interface ExecEntry {
  apiVersion?: string;
  command?: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  interactiveMode?: string;
  provideClusterInfo?: boolean;
}

export interface AuthProviderEntry {
  name?: string;
  config?: Record<string, string> | null;
}

export interface UserEntry {
  token?: string;
  tokenFile?: string;
  'client-certificate'?: string;
  'client-certificate-data'?: string;
  'client-key'?: string;
  'client-key-data'?: string;
  username?: string;
  password?: string;
  'auth-provider'?: AuthProviderEntry;
  as?: string;
  'as-uid'?: string;
  'as-groups'?: string[] | null;
  'as-user-extra'?: Record<string, string[] | null> | null;
  exec?: ExecEntry;
}

interface ContextEntry {
  cluster?: string;
  user?: string;
  namespace?: string;
}

interface File {
  'current-context'?: string;
  clusters?: { name: string; cluster?: ClusterEntry }[];
  users?: { name: string; user?: UserEntry }[];
  contexts?: { name: string; context?: ContextEntry }[];
}

/** The files' entries in order, with absolute paths. Of two with one name, the first counts. */
export type Kubeconfig = Required<Omit<File, 'current-context'>> & { currentContext?: string };

export interface ChosenContext {
  cluster: ClusterEntry & { server: string };
  user: UserEntry;
  namespace?: string;
}

/** The given file, else those in `KUBECONFIG`, else `~/.kube/config`. Undefined when none of the latter exists. */
export function readKubeconfig(path: string | undefined, env = process.env): Kubeconfig | undefined {
  const usual = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const files = (path ? [path] : usual.filter((candidate) => existsSync(candidate))).map(readFile);
  if (files.length === 0) return undefined;
  return {
    currentContext: files.map((file) => file['current-context']).find(Boolean),
    clusters: files.flatMap((file) => file.clusters ?? []),
    users: files.flatMap((file) => file.users ?? []),
    contexts: files.flatMap((file) => file.contexts ?? []),
  };
}

export function chooseContext(config: Kubeconfig, name = config.currentContext): ChosenContext {
  if (!name) throw new Error('the kubeconfig has no current context: choose one with `kubectl config use-context`');
  const context = config.contexts.find((entry) => entry.name === name)?.context;
  if (!context)
    throw new Error(`the kubeconfig has no context ${name}; it has ${listed(contextNames(config)) || 'none'}`);
  const cluster = config.clusters.find((entry) => entry.name === context.cluster)?.cluster;
  if (!cluster?.server)
    throw new Error(`the kubeconfig has no server for cluster ${context.cluster} of context ${name}`);
  const user = config.users.find((entry) => entry.name === context.user);
  if (context.user && !user) throw new Error(`the kubeconfig has no user ${context.user}, which context ${name} names`);
  return { cluster: { ...cluster, server: cluster.server }, user: user?.user ?? {}, namespace: context.namespace };
}

export function contextNames({ contexts }: Kubeconfig): string[] {
  return [...new Set(contexts.map(({ name }) => name))];
}

function readFile(path: string): File {
  try {
    const file: unknown =
      parse(readFileSync(path, 'utf8'), { logLevel: 'error', merge: true, uniqueKeys: false }) ?? {};
    if (typeof file !== 'object' || Array.isArray(file)) throw new Error('it is not a kubeconfig');
    return withAbsolutePaths(file as File, dirname(path));
  } catch (error) {
    // A YAML error goes on to quote the file, credentials included.
    throw new Error(`cannot read the kubeconfig ${path}: ${messageOf(error).split('\n')[0]}`);
  }
}

function withAbsolutePaths(file: File, directory: string): File {
  const anchor = <K extends string>(entry: Partial<Record<K, string>> | undefined, ...keys: K[]) => {
    for (const key of keys) if (entry?.[key]) entry[key] = resolve(directory, entry[key]);
  };
  for (const { cluster } of file.clusters ?? []) anchor(cluster, 'certificate-authority');
  for (const { user } of file.users ?? []) {
    anchor(user, 'client-certificate', 'client-key', 'tokenFile');
    // A bare name is looked up on the PATH.
    if (/[/\\]/.test(user?.exec?.command ?? '')) anchor(user?.exec, 'command');
  }
  return file;
}
