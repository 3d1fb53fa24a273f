import type { Command } from 'commander';
import type { KubeClient } from '../../kube/client.ts';
import { contextNames, readKubeconfig } from '../../kube/kubeconfig.ts';
import type { ObjectName } from '../../kube/objects.ts';
import { controllerRevisions, namespaces } from '../../kube/resources.ts';
import { buildOf } from '../../model/deployments.ts';
import { rejectionOf } from '../../model/history.ts';
import { childSelection, workerDeployments } from '../../model/resources.ts';
import { type Question, questionOf } from '../completion/question.ts';
import { unlessAborted } from '../follow.ts';
import type { Session } from '../session.ts';

/** The shell is frozen meanwhile. */
const TIMEOUT_MS = 5_000;
/** A shell may put a candidate on the command line unquoted. */
const PLAIN_WORD = /^[\w@%+=,./-][\w@%+=:,./-]*$/;
const [FILES, NO_FILES] = [':0', ':4'];

/** Serves the completion scripts. Whatever goes wrong, there are simply no candidates. */
export async function complete(program: Command, words: string[]): Promise<void> {
  const question = questionOf(program, words);
  const found = await unlessAborted(candidatesFor(question), AbortSignal.timeout(TIMEOUT_MS)).catch(() => []);
  const matching = [...new Set(found)]
    .map((candidate) => question.prefix + candidate)
    .filter((candidate) => candidate.startsWith(words.at(-1) ?? '') && PLAIN_WORD.test(candidate));
  const lines = [...matching, question.source === 'files' ? FILES : NO_FILES];
  // A credential plugin that hangs would keep the process alive.
  process.stdout.write(`${lines.join('\n')}\n`, () => process.exit(0));
}

async function candidatesFor({ source, cluster, name }: Question): Promise<string[]> {
  if (Array.isArray(source)) return source;
  if (source === 'files') return [];
  if (source === 'contexts') {
    const config = readKubeconfig(cluster.kubeconfig);
    return config ? contextNames(config) : [];
  }
  const lookUp = async ({ kube, namespace }: Session) => {
    if (source === 'builds' || source === 'goals') return name ? buildsFor(kube, { namespace, name }, source) : [];
    const { items } = await (source === 'names' ? kube.list(workerDeployments, { namespace }) : kube.list(namespaces));
    return items.map(({ metadata }) => metadata.name);
  };
  return (await import('../session.ts')).withSession(cluster, lookUp, { attended: false });
}

/** A build that was judged bad is never suggested as a goal. */
async function buildsFor(kube: KubeClient, name: ObjectName, source: 'builds' | 'goals'): Promise<string[]> {
  const [revisions, object] = await Promise.all([
    kube.list(controllerRevisions, childSelection(name)),
    source === 'goals' ? kube.get(workerDeployments, name) : undefined,
  ]);
  return revisions.items.map(buildOf).filter((buildID) => !rejectionOf(object?.status?.history, buildID));
}
