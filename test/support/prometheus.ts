import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { reservePorts } from '../../src/sandbox/ports.ts';
import { findPackages } from '../../src/sandbox/programs/find.ts';
import { eventually } from './eventually.ts';
import type { World } from './world.ts';

export function findPrometheus() {
  return findPackages([{ id: 'prometheus', programs: ['prometheus' as any], condaSpec: 'prometheus', downloads: [] }], {
    onProgress: console.log,
  });
}

/** Serves the given lines as a scrape target on loopback. Resolves to its address. */
export async function serveMetrics(world: World, lines: () => string[]) {
  const server = createServer((_, response) =>
    response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4' }).end(`${lines().join('\n')}\n`),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.onStop(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as any).port}`;
}

/** A real Prometheus that scrapes one target every second. Resolves to its URL once it has. */
export async function startPrometheus(world: World, target: string, { job = {}, ruleFiles = [] as string[] } = {}) {
  const { directory } = world.sandbox;
  const ports = await reservePorts();
  world.onStop(() => ports.release());
  const address = `127.0.0.1:${ports.apiServer}`;
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    scrape_configs: [{ job_name: 'test', static_configs: [{ targets: [target] }], ...job }],
    rule_files: ruleFiles,
  };
  writeFileSync(join(directory, 'prometheus.yml'), JSON.stringify(config));
  const flags = [
    `--config.file=${directory}/prometheus.yml`,
    `--storage.tsdb.path=${directory}/tsdb`,
    `--web.listen-address=${address}`,
  ];
  world.sandbox.spawn('prometheus', [(await findPrometheus()).prometheus!, ...flags]);
  await eventually('a first scrape', async () => {
    const response = await fetch(`http://${address}/api/v1/query?query=up==1`, { signal: AbortSignal.timeout(10_000) });
    return ((await response.json()) as any).data.result.length > 0;
  });
  return `http://${address}`;
}
