import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../support/errors.ts';
import { inTime, readMountedFile } from '../support/files.ts';

// Messages here name a flag and a file. They never quote the content.

/** How the administrator has said to reach Prometheus. */
export interface PrometheusAccess {
  address: URL;
  bearerTokenFile?: string;
  /** Each file in it is one header. */
  headersDir?: string;
}

type Header = [name: string, value: string];

const HEADER_NAME = /^[-\w!#$%&'*+.^`|~]+$/;
/** These say how the query and its answer are encoded, which is for us to choose. */
const RESERVED = ['accept-encoding', 'content-encoding', 'content-length', 'content-type', 'transfer-encoding'];

/** The headers that let us in, by their lower-case names. The files are read each time, since they rotate. */
export async function readHeaders({ address, bearerTokenFile, headersDir }: PrometheusAccess) {
  const headers = headersDir ? await headersIn(headersDir) : [];
  if (bearerTokenFile)
    headers.push(['authorization', `Bearer ${await valueIn(bearerTokenFile, '--prometheus-bearer-token-file')}`]);
  if (address.username) headers.push(['authorization', `Basic ${Buffer.from(loginOf(address)).toString('base64')}`]);

  const names = headers.map(([name]) => name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated)
    throw new Error(
      `the header ${repeated} is given twice, among --prometheus-headers-dir, --prometheus-bearer-token-file and the user in --prometheus-address; keep one`,
    );
  return Object.fromEntries(headers);
}

/** A server or gateway may quote what it refuses, and its words end up in a status that tenants read. */
export function withoutHeaders(text: string, headers: Record<string, string>): string {
  const withoutScheme = (value: string) => value.replace(/^(Bearer|Basic) +/i, '');
  return Object.values(headers)
    .map(withoutScheme)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(value, '[hidden]'), text);
}

function loginOf({ username, password }: URL): string {
  return decodeURIComponent(`${username}:${password}`);
}

async function headersIn(directory: string): Promise<Header[]> {
  const flag = '--prometheus-headers-dir';
  const entries = await inTime(readdir(directory)).catch((error: unknown) => {
    throw new Error(`${flag} cannot be read: ${messageOf(error)}`);
  });
  const headers: Header[] = [];
  // Kubernetes keeps its own bookkeeping in a mounted Secret, under names such as `..data`.
  for (const file of entries.filter((entry) => !entry.startsWith('.'))) {
    const name = file.toLowerCase();
    if (!HEADER_NAME.test(name) || RESERVED.includes(name))
      throw new Error(`${flag}: ${file} is not a header that can be set; remove that file`);
    headers.push([name, await valueIn(join(directory, file), flag)]);
  }
  return headers;
}

async function valueIn(path: string, flag: string): Promise<string> {
  const content = await readMountedFile(path).catch((error: unknown) => {
    throw new Error(`${flag}: ${path} cannot be read: ${messageOf(error)}`);
  });
  const value = content.trim();
  if (!/^[ -~]+$/.test(value)) throw new Error(`${flag}: ${path} must hold one line of ASCII, and not be empty`);
  return value;
}
