import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installDownload } from '../../../src/sandbox/programs/download.ts';
import { authority, issue } from '../../support/certificates.ts';
import { startForwardProxy } from '../../support/forward-proxy.ts';
import { listening, running, scratchDirectory, scratchFile, useEnvironment } from '../../support/local-network.ts';

const CONTENT = '#!/bin/sh\n';
const download = {
  url: 'https://releases.test/kubectl',
  checksumsUrl: 'https://releases.test/kubectl.sha256',
  program: 'kubectl',
} as const;

test('a download chooses its proxy again after each redirect', async () => {
  const ca = authority('company');
  const mirror = await listening(http.createServer((_, response) => response.end(CONTENT)));
  const releases = https.createServer(issue(ca, 'releases.test'), ({ url }, response) =>
    url?.endsWith('.sha256')
      ? response.end(createHash('sha256').update(CONTENT).digest('hex'))
      : response.writeHead(302, { location: `http://127.0.0.1:${mirror}/kubectl` }).end(),
  );
  const proxy = await running(startForwardProxy({ 'releases.test:443': await listening(releases) }));
  useEnvironment({ HTTPS_PROXY: proxy.url, HTTP_PROXY: proxy.url, SSL_CERT_FILE: scratchFile(ca.cert) });
  const prefix = scratchDirectory();
  await installDownload(download, prefix);
  expect(readFileSync(join(prefix, 'bin', 'kubectl'), 'utf8')).toBe(CONTENT);
  expect(proxy.requests).toEqual(['CONNECT releases.test:443', 'CONNECT releases.test:443']);
});

test('a proxy that refuses a download is named', async () => {
  const proxy = await running(startForwardProxy({}, { login: 'me:hunter2' }));
  useEnvironment({ https_proxy: proxy.url });
  await expect(installDownload(download, scratchDirectory())).rejects.toThrow(
    `cannot download ${download.checksumsUrl}: the proxy answered 403 Forbidden (through the proxy ${proxy.name})`,
  );
});

test('redirects that go in a circle are given up', async () => {
  const port = await listening(http.createServer((_, response) => response.writeHead(302, { location: '/' }).end()));
  const circular = { ...download, checksumsUrl: `http://127.0.0.1:${port}/` };
  await expect(installDownload(circular, scratchDirectory())).rejects.toThrow('more than 10 redirects');
});
