import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { authority, issue } from './certificates.ts';

/** An admission webhook on loopback. `answer` gets the API server's request, and the text of the review that holds it. */
export async function startWebhook(answer: (request: any, review: string) => object) {
  const ca = authority('webhook');
  const server = createServer(issue(ca, '127.0.0.1'), (request, response) => {
    text(request)
      .then((review) => {
        const { apiVersion, kind, request: admission } = JSON.parse(review);
        const verdict = { uid: admission.uid, ...answer(admission, review) };
        response.setHeader('content-type', 'application/json');
        response.end(JSON.stringify({ apiVersion, kind, response: verdict }));
      })
      .catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    clientConfig: { url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/`, caBundle: btoa(ca.cert) },
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
