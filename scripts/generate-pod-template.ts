// Writes the pod template schema from the sandbox API server's OpenAPI. With --check, only reports drift.
import { readFile, writeFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { loadClusterAccess } from '../src/kube/config.ts';
import { Transport } from '../src/kube/transport.ts';
import { startSandbox } from '../src/sandbox/sandbox.ts';
import { type OpenApiDocument, podTemplateSchema } from './pod-template/crd-schema.ts';

const OUTPUT = 'src/api/pod-template.generated.json';
/** Each minor release has other fields. */
const KUBERNETES_VERSION = '1.34.3';

async function fetchOpenApi(): Promise<OpenApiDocument> {
  const sandbox = await startSandbox({ kubernetesVersion: KUBERNETES_VERSION });
  let transport: Transport | undefined;
  try {
    transport = new Transport(loadClusterAccess(sandbox.kubeconfig));
    return (await transport.json({ method: 'GET', path: '/openapi/v3/api/v1', timeoutMs: 60_000 })) as OpenApiDocument;
  } finally {
    transport?.close();
    await sandbox.stop();
  }
}

const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;
const file = new URL(`../${OUTPUT}`, import.meta.url);
const generated = `${JSON.stringify(podTemplateSchema(await fetchOpenApi()), null, 2)}\n`;

if (!check) {
  await writeFile(file, generated);
} else if (generated !== (await readFile(file, 'utf8'))) {
  console.error(`${OUTPUT} is out of date: run \`npx tsx scripts/generate-pod-template.ts\``);
  process.exitCode = 1;
}
