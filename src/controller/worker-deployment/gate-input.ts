import type { Gate } from '../../api/rollout-spec.ts';
import type { KubeClient } from '../../kube/client.ts';
import { configMaps, secrets } from '../../kube/resources.ts';
import type { PinnedStart } from '../../temporal/gateway.ts';

/** Its message names where the input is, and never what it holds. */
export class GateInputError extends Error {
  constructor(
    message: string,
    readonly missing: boolean,
  ) {
    super(message);
  }
}

/** Read only when a gate starts, so that a source that is deleted later holds nothing up. */
export async function readGateInput(
  kube: KubeClient,
  namespace: string | undefined,
  gate: Gate,
): Promise<PinnedStart['input']> {
  const { encoding = 'json/plain', messageType, input, inputFrom } = gate;
  const metadata = { encoding, ...(messageType && { messageType }) };
  const selector = inputFrom?.secretKeyRef ?? inputFrom?.configMapKeyRef;
  if (!selector) return input === undefined ? undefined : { metadata, data: Buffer.from(JSON.stringify(input)) };

  const { name, key, optional } = selector;
  const fromSecret = selector === inputFrom?.secretKeyRef;
  const source = `key ${key} of ${fromSecret ? 'Secret' : 'ConfigMap'} ${name}`;
  const data = name ? await (fromSecret ? secretValue : configMapValue)(kube, { namespace, name }, key) : undefined;
  if (!data && optional) return undefined;
  if (!data)
    throw new GateInputError(`${source} does not exist. Create it, or correct spec.rollout.gate.inputFrom`, true);
  // The workflow would fail to decode it on every attempt, and hang until its timeout.
  if (encoding.startsWith('json/') && !isJson(data)) {
    throw new GateInputError(
      `${source} is not JSON. Correct it, or set spec.rollout.gate.encoding to binary/plain`,
      false,
    );
  }
  return { metadata, data };
}

type Source = { namespace?: string; name: string };

async function secretValue(kube: KubeClient, source: Source, key: string): Promise<Buffer | undefined> {
  return bytesAt((await kube.get(secrets, source))?.data, key, 'base64');
}

async function configMapValue(kube: KubeClient, source: Source, key: string): Promise<Buffer | undefined> {
  const configMap = await kube.get(configMaps, source);
  return bytesAt(configMap?.data, key, 'utf8') ?? bytesAt(configMap?.binaryData, key, 'base64');
}

function bytesAt(
  entries: Record<string, string> | undefined,
  key: string,
  encoding: BufferEncoding,
): Buffer | undefined {
  return entries && Object.hasOwn(entries, key) ? Buffer.from(entries[key] ?? '', encoding) : undefined;
}

function isJson(data: Buffer): boolean {
  try {
    JSON.parse(data.toString());
    return true;
  } catch {
    return false;
  }
}
