import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { isatty } from 'node:tty';
import { messageOf, systemCodeOf } from '../support/errors.ts';
import type { ClusterEntry, ExecEntry } from './kubeconfig.ts';

export interface ExecCredential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

export interface HeldCredential extends ExecCredential {
  /** Makes the next request run the plugin again, unless it has been run since. */
  discard: () => void;
}

const UNATTENDED_TIMEOUT_MS = 60_000;
/** Long enough to log in with a browser. */
const ATTENDED_TIMEOUT_MS = 5 * 60_000;
/** For a credential with no expiry, which may still be revoked. */
const DEFAULT_LIFETIME_MS = 10 * 60_000;
const EXPIRY_MARGIN_MS = 10_000;

/**
 * Runs a credential plugin as kubectl does: once for any number of requests, with `KUBERNETES_EXEC_INFO`, and, when
 * `attended`, with our standard error and terminal, so that it can ask for a login.
 */
export function execCredentials(
  exec: ExecEntry,
  cluster: ClusterEntry,
  attended: boolean,
): () => Promise<HeldCredential> {
  let credential: Promise<HeldCredential> | undefined;
  let runs = 0;
  let validUntil = 0;
  const renew = async () => {
    const run = ++runs;
    const discard = () => {
      if (run === runs) validUntil = 0;
    };
    validUntil = Infinity;
    try {
      const fresh = await runPlugin(exec, cluster, attended);
      validUntil = Date.parse(fresh.expirationTimestamp ?? '') - EXPIRY_MARGIN_MS || Date.now() + DEFAULT_LIFETIME_MS;
      return { ...fresh, discard };
    } catch (error) {
      validUntil = 0;
      const missing = systemCodeOf(error) === 'ENOENT';
      const reason = missing ? `it is not installed. ${exec.installHint ?? ''}`.trim() : messageOf(error);
      throw new Error(`the kubeconfig's credential plugin ${exec.command} failed: ${reason}`);
    }
  };
  return () => {
    if (!credential || Date.now() >= validUntil) credential = renew();
    return credential;
  };
}

async function runPlugin(exec: ExecEntry, cluster: ClusterEntry, attended: boolean): Promise<ExecCredential> {
  if (!exec.command) throw new Error('exec.command is not set');
  const interactive = attended && exec.interactiveMode !== 'Never' && isatty(0);
  if (exec.interactiveMode === 'Always' && !interactive) throw new Error('it needs a terminal on standard input');
  const info = {
    apiVersion: exec.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive, cluster: exec.provideClusterInfo ? clusterInfo(cluster) : undefined },
  };
  const env = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value]));
  const timeoutMs = attended ? ATTENDED_TIMEOUT_MS : UNATTENDED_TIMEOUT_MS;
  const signal = AbortSignal.timeout(timeoutMs);
  const child = spawn(exec.command, exec.args ?? [], {
    env: { ...process.env, ...env, KUBERNETES_EXEC_INFO: JSON.stringify(info) },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', attended ? 'inherit' : 'pipe'],
    signal,
    killSignal: 'SIGKILL',
  });
  let [output, complaint] = ['', ''];
  child.stdout?.setEncoding('utf8').on('data', (chunk: string) => (output += chunk));
  child.stderr?.setEncoding('utf8').on('data', (chunk: string) => (complaint += chunk));
  await once(child, 'close').catch((error: unknown) => {
    throw signal.aborted ? new Error(`no answer within ${timeoutMs / 1000}s`) : error;
  });
  if (child.exitCode !== 0)
    throw new Error(`exit ${child.exitCode ?? child.signalCode} ${complaint.slice(0, 500)}`.trim());
  return credentialIn(output);
}

function credentialIn(output: string): ExecCredential {
  try {
    const { status } = JSON.parse(output) as { status?: ExecCredential };
    if (status?.token || status?.clientCertificateData) return status;
  } catch {
    // The parser's message would quote the output, which may hold a token.
  }
  throw new Error('it printed no ExecCredential with a token or a certificate');
}

function clusterInfo({ 'certificate-authority': caFile, extensions, ...cluster }: ClusterEntry): object {
  return {
    ...(caFile && { 'certificate-authority-data': readFileSync(caFile, 'base64') }),
    ...cluster,
    config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}
