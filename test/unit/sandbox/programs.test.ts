import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { catalog, type ReleaseHosts, type Releases } from '../../../src/sandbox/programs/catalog.ts';
import { checksumFor } from '../../../src/sandbox/programs/download.ts';
import { type FindOptions, findPrograms } from '../../../src/sandbox/programs/find.ts';
import { DEFAULT_KUBERNETES, describeVersions } from '../../../src/sandbox/programs/versions.ts';

const NAMES = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl', 'temporal'];

let root: string;
let server: Server;
let hosts: ReleaseHosts;
let published: Map<string, Buffer | string>;
let requested: string[];
let said: string[];

const cache = () => join(root, 'cache', 'shiftboss', 'programs');
const LINUX = { os: 'linux', arch: 'x64' };
const find = ({ env, ...options }: FindOptions = {}) =>
  findPrograms({
    releaseHosts: hosts,
    platform: LINUX,
    env: { PATH: join(root, 'bin'), XDG_CACHE_HOME: join(root, 'cache'), ...env },
    onProgress: (line) => said.push(line),
    ...options,
  });
const downloads = (releases: Releases = { kubernetes: DEFAULT_KUBERNETES }) =>
  catalog(hosts, LINUX, releases).flatMap((one) => one.downloads);
const urlOf = (name: string) => downloads().find(({ program }) => program === name)?.url ?? '';
const originOf = (program: string) => execFileSync(program, { encoding: 'utf8' }).trim();

function script(path: string, body: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

/** What the real programs print when asked for their version. */
const BANNERS: Record<string, (version?: string) => string> = {
  etcd: (version = '3.4.16') => `etcd Version: ${version}`,
  'kube-apiserver': (version = DEFAULT_KUBERNETES) => `Kubernetes v${version}`,
  'kube-controller-manager': (version = DEFAULT_KUBERNETES) => `Kubernetes v${version}`,
  kubectl: (version = DEFAULT_KUBERNETES) => `{"clientVersion": {"gitVersion": "v${version}"}}`,
  temporal: (version = '1.31.0') => `temporal version 1.7.0 (Server ${version}, UI 2.49.1)`,
};

/** A program that tells its version when given arguments, and otherwise where it came from. */
const programBody = (name: string, origin: string, version?: string) =>
  `if [ $# = 0 ]; then echo ${origin}; else echo '${BANNERS[name]!(version)}'; fi`;

function putOnPath(name: string, version?: string): string {
  script(join(root, 'bin', name), programBody(name, 'path', version));
  return join(root, 'bin', name);
}

function putOnPathAllBut(...absent: string[]): void {
  for (const name of NAMES) if (!absent.includes(name)) putOnPath(name);
}

/** Serves a small script for each program, packed and summed as its maker does it. */
function publishReleases(releases?: Releases): void {
  for (const { url, checksumsUrl, program, member } of downloads(releases)) {
    script(join(root, 'release', member ?? program), programBody(program, `released ${program}`));
    const content = member
      ? execFileSync('tar', ['-czf', '-', '-C', join(root, 'release'), member])
      : readFileSync(join(root, 'release', program));
    const digest = createHash('sha256').update(content).digest('hex');
    published.set(url, content);
    published.set(checksumsUrl, member ? `${'0'.repeat(64)}  other.zip\n${digest}  ${basename(url)}\n` : digest);
  }
}

beforeEach(async () => {
  root = mkdtempSync(join(tmpdir(), 'programs-'));
  published = new Map();
  requested = [];
  said = [];
  server = createServer((request, response) => {
    const url = `http://${request.headers.host}${request.url}`;
    requested.push(url);
    response.writeHead(published.has(url) ? 200 : 404).end(published.get(url));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  hosts = { kubernetes: `${origin}/kubernetes`, github: `${origin}/github` };
  publishReleases();
});

afterEach(() => {
  server.close().closeAllConnections();
  rmSync(root, { recursive: true });
});

test('programs on PATH that fit are used as they are', async () => {
  putOnPathAllBut();
  expect(Object.values(await find()).map(originOf)).toEqual(NAMES.map(() => 'path'));
  expect(requested).toEqual([]);
});

test('only what is missing is installed, from conda-forge when a conda tool is there', async () => {
  putOnPathAllBut('etcd');
  script(join(root, 'from-conda'), 'echo conda');
  script(
    join(root, 'bin', 'mamba'),
    `echo "$@" >> ${root}/calls; while [ "$1" != --prefix ]; do shift; done
     /bin/mkdir -p "$2/bin" && /bin/cp ${root}/from-conda "$2/bin/etcd"`,
  );
  await find();
  const programs = await find();
  expect([programs.etcd, programs.kubectl].map(originOf)).toEqual(['conda', 'path']);
  expect(readFileSync(join(root, 'calls'), 'utf8')).toMatch(/^create .* -c conda-forge etcd\n$/);
  expect(requested).toEqual([]);
});

test('a failed conda install falls back to the release', async () => {
  putOnPathAllBut('temporal');
  script(join(root, 'bin', 'conda'), 'echo no such package >&2; exit 1');
  expect(originOf((await find()).temporal)).toBe('released temporal');
});

test('lookups that race download each release once', async () => {
  const [first, second] = await Promise.all([find(), find()]);
  expect(second).toEqual(first);
  for (const [name, path] of Object.entries(first)) expect(originOf(path)).toBe(`released ${name}`);
  expect(requested.toSorted()).toEqual([...published.keys()].toSorted());
});

test('a download with the wrong checksum is refused and leaves nothing behind', async () => {
  putOnPathAllBut('kubectl');
  published.set(urlOf('kubectl'), 'something else');
  await expect(find()).rejects.toThrow(/kubectl has SHA-256 \w{64}, but its maker published \w{64}/);
  expect(readdirSync(cache())).toEqual([]);
});

test('a release with no checksum is not fetched', async () => {
  putOnPathAllBut('kubectl');
  published.set(`${urlOf('kubectl')}.sha256`, '<html>Sign in</html>');
  await expect(find()).rejects.toThrow('has no SHA-256 checksum for kubectl');
  expect(requested).not.toContain(urlOf('kubectl'));
});

test('what an interrupted install left is cleared away', async () => {
  putOnPathAllBut('kubectl');
  script(join(cache(), 'staging-old', 'release', 'bin', 'kubectl'), 'echo half');
  expect(originOf((await find()).kubectl)).toBe('released kubectl');
  expect(readdirSync(cache())).toEqual(['kubernetes-client-1.34.3']);
});

test('a failure gives each cause and says what to install', async () => {
  putOnPathAllBut('etcd', 'temporal');
  published.clear();
  const message = await find().then(String, (error: Error) => error.message);
  expect(message).toContain('none of micromamba, mamba and conda is on PATH');
  expect(message).toContain('SHA256SUMS: HTTP 404');
  expect(message).toContain('needs these on PATH: etcd, temporal.');
  expect(message).toContain('-c conda-forge etcd temporalio-cli\n');
});

describe('a program on PATH that does not fit', () => {
  test.for([
    ['kubectl', '1.32.4-dispatcher', 'it is 1.32.4, more than one minor version from Kubernetes 1.34.3'],
    ['kubectl', '1.36.0', 'it is 1.36.0, more than one minor version from Kubernetes 1.34.3'],
    ['kube-apiserver', '1.9.11', 'it is 1.9.11, and the sandbox runs Kubernetes 1.34.3'],
    ['kube-controller-manager', '1.31.4', 'it is 1.31.4, and the sandbox runs Kubernetes 1.34.3'],
    ['etcd', '3.3.25', 'it is 3.3.25, and Kubernetes needs 3.4.0 or later'],
    ['temporal', '1.28.1', 'its server is 1.28.1, and Shiftboss needs 1.29.1 or later'],
    ['temporal', 'unknown', 'its version is unknown'],
  ] as const)('is passed over with the reason: %s %s', async ([name, version, reason]) => {
    putOnPathAllBut();
    const path = putOnPath(name, version);
    expect(originOf((await find())[name])).toBe(`released ${name}`);
    expect(said.filter((line) => line.startsWith('Not using'))).toEqual([
      expect.stringContaining(`Not using ${path}: ${reason}`),
    ]);
  });

  test('gives way to a later one that does, also when it cannot run at all', async () => {
    putOnPathAllBut();
    script(join(root, 'first', 'etcd'), 'exit 1');
    const { etcd } = await find({ env: { PATH: `${root}/first:${root}/bin` } });
    expect(etcd).toBe(join(root, 'bin', 'etcd'));
    expect(said).toEqual([expect.stringContaining('first/etcd: its version is unknown')]);
  });
});

describe('the Kubernetes version', () => {
  const home = (program: string) => basename(dirname(dirname(program)));

  test('is that of the servers on PATH, unless one is asked for', async () => {
    putOnPathAllBut();
    for (const name of ['kube-apiserver', 'kube-controller-manager']) putOnPath(name, '1.35.1');
    expect(await describeVersions(await find())).toBe(
      'Kubernetes 1.35.1 and Temporal 1.31.0, with etcd 3.4.16 and kubectl 1.34.3',
    );
    expect(said).toEqual([]);
  });

  test.for<FindOptions>([
    { kubernetesVersion: '1.30' },
    { kubernetesVersion: 'v1.30.3', env: { SHIFTBOSS_KUBERNETES_VERSION: '1.31' } },
    { env: { SHIFTBOSS_KUBERNETES_VERSION: '1.30.3' } },
  ])('can be asked for by %j', async (options) => {
    putOnPathAllBut();
    publishReleases({ kubernetes: '1.30.3' });
    const programs = await find(options);
    expect([programs['kube-apiserver'], programs['kube-controller-manager'], programs.kubectl].map(home)).toEqual([
      'kubernetes-server-1.30.3',
      'kubernetes-server-1.30.3',
      'kubernetes-client-1.30.3',
    ]);
  });

  test.for(['1', '1.3', '1.29.4', '1.99', 'latest', '1.30.3/../..'])('cannot be %s', async (kubernetesVersion) => {
    await expect(find({ kubernetesVersion })).rejects.toThrow('give a full version from 1.30.0 on, such as 1.30.3');
    expect(requested).toEqual([]);
  });
});

describe('the Temporal CLI', () => {
  beforeEach(() => putOnPathAllBut());

  test('can be a given program', async () => {
    const given = join(root, 'my temporal');
    script(given, programBody('temporal', 'given', '1.29.1'));
    expect((await find({ env: { SHIFTBOSS_TEMPORAL_CLI: given } })).temporal).toBe(given);
  });

  test('can be a given version', async () => {
    publishReleases({ kubernetes: DEFAULT_KUBERNETES, temporalCli: '1.5.1' });
    expect((await find({ temporalCli: '1.5.1' })).temporal).toBe(join(cache(), 'temporal-cli-1.5.1/bin/temporal'));
    expect(said[0]).toContain('it is 1.7.0, and Temporal CLI 1.5.1 was asked for');
  });

  test('is never replaced by another when the given one is missing or too old', async () => {
    const temporalCli = join(root, 'old');
    await expect(find({ temporalCli })).rejects.toThrow('is neither a version nor a program');
    script(temporalCli, programBody('temporal', 'given', '1.25.2'));
    await expect(find({ temporalCli })).rejects.toThrow('its server is 1.25.2, and Shiftboss needs 1.29.1 or later');
  });
});

test.for([
  ['darwin', 'arm64', 'brew install micromamba'],
  ['darwin', 'x64', 'for Intel Macs. Run the sandbox in a Linux container or virtual machine'],
  ['linux', 'arm64', 'Put kube-apiserver and kube-controller-manager 1.34.3 on PATH'],
] as const)('without servers, %s on %s gets advice that fits it', async ([os, arch, advice]) => {
  const message = await find({ platform: { os, arch } }).then(String, (error: Error) => error.message);
  expect(message).toContain(advice);
  expect(message).not.toContain('micromamba create');
});

describe('checksumFor', () => {
  const [a, b] = ['a'.repeat(64), 'b'.repeat(64)];
  test.each([
    [`${a}\n`, a],
    [`${a}  x.tgz.sig\r\n${b} *x.tgz\r\n`, b],
    [`${a.toUpperCase()}  ./x.tgz`, a],
    [`${a}  y.tgz`, undefined],
    [`${a}\n${b}`, undefined],
    ['', undefined],
  ])('reads %j', (checksums, expected) => expect(checksumFor('x.tgz', checksums)).toBe(expected));
});
