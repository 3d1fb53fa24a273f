import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { catalog, type ReleaseHosts } from '../../../src/sandbox/programs/catalog.ts';
import { checksumFor } from '../../../src/sandbox/programs/download.ts';
import { findPrograms } from '../../../src/sandbox/programs/find.ts';

const NAMES = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl', 'temporal'];

let root: string;
let server: Server;
let hosts: ReleaseHosts;
let published: Map<string, Buffer | string>;
let requested: string[];

const cache = () => join(root, 'cache', 'shiftboss', 'programs');
const find = () =>
  findPrograms({ releaseHosts: hosts, env: { PATH: join(root, 'bin'), XDG_CACHE_HOME: join(root, 'cache') } });
const downloads = () => catalog(hosts, process.platform, process.arch).flatMap((one) => one.downloads);
const urlOf = (name: string) => downloads().find(({ program }) => program === name)?.url ?? '';
const originOf = (program: string) => execFileSync(program, { encoding: 'utf8' }).trim();

function script(path: string, body: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

function putOnPathAllBut(...absent: string[]): void {
  for (const name of NAMES) if (!absent.includes(name)) script(join(root, 'bin', name), 'echo path');
}

/** Serves a small script for each program, packed and summed as its maker does it. */
function publishReleases(): void {
  for (const { url, checksumsUrl, program, member } of downloads()) {
    script(join(root, 'release', member ?? program), `echo released ${program}`);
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

test('programs on PATH are used as they are', async () => {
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

// The Kubernetes servers are released for Linux only.
test.runIf(process.platform === 'linux')('lookups that race download each release once', async () => {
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
