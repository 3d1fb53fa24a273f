import { isDeepStrictEqual } from 'node:util';
import type { Security } from '../../api/connection.ts';
import { sleep } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import type { TlsMaterial } from '../../temporal/credentials.ts';
import { TemporalError } from '../../temporal/errors.ts';
import type { Ports } from '../ports.ts';
import { apiKeyIn, certificatesIn, clientPairIn, invalid, type Stored, stored } from './parse-credentials.ts';
import { howToProject, isServiceAccountToken, tokenFor } from './service-account-token.ts';

/** For so long, files that cannot be used are taken to be in the middle of a rotation, and the last good ones serve. */
export const ROTATION_GRACE_MS = 60_000;
/** Half of a key looks like a key, so new content counts only once it has stood for so long. */
const SETTLE_MS = 200;
const MOST_REREADS = 5;

interface LastGood {
  material: TlsMaterial;
  usedAt: number;
  failingSince?: number;
}

/** The credentials that a ClusterConnection names among the controller's own files. */
export class OwnCredentials {
  private readonly lastGood = new Map<string, LastGood>();

  constructor(private readonly ports: Pick<Ports, 'files' | 'clock'>) {}

  /** Undefined when none is named. Throws a TemporalError that says what to mend. */
  async read({ apiKeyFile, mutualTLSFilePaths, serviceAccountToken }: Security): Promise<TlsMaterial | undefined> {
    const { clock } = this.ports;
    const named = { apiKeyFile, mutualTLSFilePaths, serviceAccountToken };
    const id = JSON.stringify(named);
    try {
      const material = await this.readSettled(named, this.lastGood.get(id)?.material);
      if (material) this.lastGood.set(id, { material, usedAt: clock.now() });
      return material;
    } catch (error) {
      const last = this.lastGood.get(id);
      if (!last) throw error;
      last.usedAt = clock.now();
      last.failingSince ??= clock.now();
      if (clock.now() - last.failingSince >= ROTATION_GRACE_MS) throw error;
      return last.material;
    }
  }

  forgetUnused(unusedMs: number): void {
    for (const [id, { usedAt }] of this.lastGood)
      if (this.ports.clock.now() - usedAt > unusedMs) this.lastGood.delete(id);
  }

  private async readSettled(named: Security, known: TlsMaterial | undefined): Promise<TlsMaterial | undefined> {
    let [earlier, latest] = [known, await this.readOnce(named)];
    for (let rereads = 0; rereads < MOST_REREADS && !isDeepStrictEqual(earlier, latest); rereads++) {
      await sleep(this.ports.clock, SETTLE_MS);
      [earlier, latest] = [latest, await this.readOnce(named)];
    }
    return latest;
  }

  private async readOnce(named: Security): Promise<TlsMaterial | undefined> {
    const { apiKeyFile, mutualTLSFilePaths, serviceAccountToken } = named;
    if (mutualTLSFilePaths) return this.clientCertificate(mutualTLSFilePaths);
    if (serviceAccountToken) return { authorities: [], apiKey: await this.token(serviceAccountToken.audience) };
    return apiKeyFile ? { authorities: [], apiKey: await this.apiKey(apiKeyFile) } : undefined;
  }

  private async clientCertificate(paths: NonNullable<Security['mutualTLSFilePaths']>): Promise<TlsMaterial> {
    const [certificate, key] = [await this.file(paths.certPath), await this.file(paths.keyPath)];
    const names = { holder: certificate.place, key: key.place, certificate: `the certificate in ${paths.certPath}` };
    return {
      client: clientPairIn(certificate, key, names, this.ports.clock.now()),
      authorities: paths.caPath ? certificatesIn(await this.file(paths.caPath)).map(String) : [],
    };
  }

  private async token(audience: string): Promise<string> {
    const { files, clock } = this.ports;
    if (!files.tokenPath)
      throw invalid(`the controller has no token for serviceAccountToken. ${howToProject(audience)}`);
    return tokenFor(audience, await this.file(files.tokenPath), clock.now());
  }

  private async apiKey(path: string): Promise<string> {
    const key = apiKeyIn(await this.file(path));
    if (isServiceAccountToken(key))
      throw invalid(
        `file ${path} holds a ServiceAccount token, which is not sent as an API key. Use serviceAccountToken, which checks its audience`,
      );
    return key;
  }

  private async file(path: string): Promise<Stored> {
    const content = await this.ports.files.read(path).catch((error: unknown) => {
      throw invalid(`file ${path} cannot be read: ${messageOf(error)}. Correct the path, or how it is mounted`);
    });
    if (content === undefined)
      throw new TemporalError('secretMissing', `file ${path} does not exist in the controller's pod. Mount it there`);
    return stored(content, `file ${path}`);
  }
}
