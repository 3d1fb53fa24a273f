import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/**
 * A mutating webhook on loopback that refuses everything, giving the API server's own request as the reason. That shows
 * how the server serialises an object before it validates it or drops the fields of disabled features.
 */
export async function startAdmissionTap() {
  const { key, cert } = loopbackCertificate();
  const server = createServer({ key, cert }, (request, response) => {
    text(request)
      .then((review) => {
        const { apiVersion, kind, request: admission } = JSON.parse(review);
        const verdict = { uid: admission.uid, allowed: false, status: { message: review } };
        response.setHeader('content-type', 'application/json');
        response.end(JSON.stringify({ apiVersion, kind, response: verdict }));
      })
      .catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    clientConfig: {
      url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/`,
      caBundle: Buffer.from(cert).toString('base64'),
    },
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** Webhooks must use TLS, and Node can read certificates but not issue them. This is the least that X.509 allows. */
function loopbackCertificate(): { key: string; cert: string } {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
  const oid = (hex: string) => der(0x06, Buffer.from(hex, 'hex'));
  const time = (digits: string) => der(0x18, Buffer.from(`${digits}Z`));
  const ed25519 = sequence(oid('2b6570'));
  const name = sequence(der(0x31, sequence(oid('550403'), der(0x0c, Buffer.from('admission-tap')))));
  const subjectAltName = sequence(oid('551d11'), der(0x04, sequence(der(0x87, Buffer.of(127, 0, 0, 1)))));
  const version3 = der(0xa0, der(0x02, Buffer.of(2)));
  const serial = der(0x02, Buffer.of(1));
  const validity = sequence(time('20000101000000'), time('99991231235959'));
  const subjectKey = publicKey.export({ type: 'spki', format: 'der' });
  const body = sequence(
    version3,
    serial,
    ed25519,
    name,
    validity,
    name,
    subjectKey,
    der(0xa3, sequence(subjectAltName)),
  );
  const signed = sequence(body, ed25519, der(0x03, Buffer.of(0), sign(null, body, privateKey)));
  return {
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
    cert: new X509Certificate(signed).toString(),
  };
}

function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const size = content.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.of(tag, ...length), content]);
}
