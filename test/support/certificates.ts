import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface KeyPair {
  cert: string;
  key: string;
}

const NEW_KEY = '-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key';

function openssl(files: Record<string, string>, ...commands: string[]): KeyPair {
  const cwd = mkdtempSync(join(tmpdir(), 'certificates-'));
  try {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
    for (const command of commands)
      execFileSync('openssl', command.split(' '), { cwd, stdio: 'pipe', timeout: 30_000 });
    return { cert: readFileSync(join(cwd, 'cert'), 'utf8'), key: readFileSync(join(cwd, 'key'), 'utf8') };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

export function authority(name: string): KeyPair {
  return openssl({}, `req -x509 ${NEW_KEY} -out cert -days 2 -subj /CN=${name}`);
}

/** With 0 days it expires in the second in which it is made. */
export function issue(ca: KeyPair, name: string, days = 1): KeyPair {
  return sign(ca, name, days, `subjectAltName=${isIP(name) ? 'IP' : 'DNS'}:${name}`);
}

export function intermediate(root: KeyPair, name: string): KeyPair {
  return sign(root, name, 2, 'basicConstraints=critical,CA:true');
}

function sign(ca: KeyPair, name: string, days: number, extensions: string): KeyPair {
  return openssl(
    { 'ca.crt': ca.cert, 'ca.key': ca.key, extensions },
    `req ${NEW_KEY} -out request -subj /CN=${name}`,
    `x509 -req -in request -CA ca.crt -CAkey ca.key -set_serial ${randomInt(1, 2 ** 40)} -days ${days} -extfile extensions -out cert`,
  );
}

export const tlsSecretData = ({ cert, key }: KeyPair) => ({ 'tls.crt': cert, 'tls.key': key });
