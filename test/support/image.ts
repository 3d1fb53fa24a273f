import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { containerOf } from '../../scripts/image/buildah.ts';
import { outputOf } from '../../scripts/run-program.ts';
import { requestToken } from '../../src/sandbox/resources.ts';
import type { Sandbox } from '../../src/sandbox/sandbox.ts';

const ENTER = resolve('test/support/enter-image.sh');

/** A built image, unpacked from buildah's storage, and the kubelet's part in running a container from it. */
export class Image {
  readonly root: string;
  private readonly container: string;
  private readonly config: { User: string; Env: string[]; Entrypoint: string[]; Cmd: string[] };

  constructor(
    name: string,
    private readonly sandbox: Sandbox,
  ) {
    this.container = containerOf(name);
    this.root = outputOf(['buildah', 'mount', this.container]);
    this.config = JSON.parse(outputOf(['buildah', 'inspect', this.container])).OCIv1.config;
  }

  remove() {
    outputOf(['buildah', 'rm', this.container]);
  }

  /** Writes the files that a pod with this service account is given. Resolves to their directory. */
  async accountFiles(namespace: string, name: string) {
    const directory = join(this.sandbox.directory, 'accounts', namespace, name);
    mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, 'token'), await requestToken(this.sandbox.kube, { namespace, name }));
    writeFileSync(join(directory, 'ca.crt'), Buffer.from(this.cluster['certificate-authority-data'], 'base64'));
    writeFileSync(join(directory, 'namespace'), namespace);
    return directory;
  }

  /** The command on this machine that runs a pod's container in the image. */
  commandFor(container: any, pod: { namespace: string; account: string; terminationLog: string }): string[] {
    const { User, Env, Entrypoint, Cmd } = this.config;
    const { hostname, port } = new URL(this.cluster.server);
    const variables = (container.env ?? []).map(({ name, value = '', valueFrom }: any) => {
      if (!valueFrom) return `${name}=${value}`;
      if (valueFrom.fieldRef?.fieldPath === 'metadata.namespace') return `${name}=${pod.namespace}`;
      throw new Error(`this test cannot resolve ${name}`);
    });
    const [imageUser, imageGroup] = User.split(':');
    const { runAsUser = imageUser, runAsGroup = imageGroup } = container.securityContext ?? {};
    const inCluster = [`KUBERNETES_SERVICE_HOST=${hostname}`, `KUBERNETES_SERVICE_PORT=${port}`];
    // A runtime gives a user that the image does not list the root directory as its home.
    const environment = [...Env, 'HOME=/', ...inCluster, ...variables];
    const command = [...(container.command ?? Entrypoint), ...(container.args ?? (container.command ? [] : Cmd))];
    const user = `${runAsUser}:${runAsGroup}`;
    return [ENTER, this.root, user, pod.account, pod.terminationLog, ...environment, ...command];
  }

  private get cluster() {
    return JSON.parse(readFileSync(this.sandbox.kubeconfig, 'utf8')).clusters[0].cluster;
  }
}

/** This machine's ID of the container's first process, given that of the command from `commandFor`. */
export const firstProcessUnder = (pid: number) => Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'));
