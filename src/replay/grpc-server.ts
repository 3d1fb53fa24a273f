import { promisify } from 'node:util';
import { Server, ServerCredentials, type ServerUnaryCall, type sendUnaryData, status } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import { messageOf } from '../support/errors.ts';

const SERVICE = '/temporal.api.workflowservice.v1.WorkflowService/';
const HEALTH_CHECK = '/grpc.health.v1.Health/Check';
const SERVING = Buffer.of(0x08, 0x01);
/** A failure may quote a whole event. */
const LARGEST_REQUEST_BYTES = 16 << 20;

export class NotFound extends Error {}
class Refused extends Error {}

export interface Call {
  cancelled: AbortSignal;
  /** The caller's name and version, by its own word. */
  sdk?: string;
}

type Handler = (request: never, call: Call) => object | Promise<object>;

interface Codec {
  decode(bytes: Uint8Array): unknown;
  encode(message: object): { finish(): Uint8Array };
}

export interface GrpcServer {
  address: string;
  /** The methods that were called, and have no handler. */
  refused: Set<string>;
  close(): void;
}

const MESSAGES = proto.temporal.api.workflowservice.v1 as unknown as Record<string, Codec>;
const asIs = (bytes: Buffer) => bytes;

/** Serves some methods of Temporal's workflow service on loopback, and refuses the rest. */
export async function serveWorkflowService(port: number, handlers: Record<string, Handler>): Promise<GrpcServer> {
  const server = new Server({ 'grpc.max_receive_message_length': LARGEST_REQUEST_BYTES, 'grpc.enable_channelz': 0 });
  const refused = new Set<string>();
  const register = (path: string, serve: (call: ServerUnaryCall<Buffer, Buffer>) => Promise<Buffer>) => {
    const handle = (call: ServerUnaryCall<Buffer, Buffer>, reply: sendUnaryData<Buffer>) => {
      serve(call).then(
        (response) => reply(null, response),
        (error: unknown) => reply({ code: codeOf(error), details: messageOf(error) }),
      );
    };
    server.register(path, handle, asIs, asIs, 'unary');
  };

  register(HEALTH_CHECK, async () => SERVING);
  for (const [name, requestCodec] of Object.entries(MESSAGES)) {
    const method = name.replace(/Request$/, '');
    const responseCodec = MESSAGES[`${method}Response`];
    if (method === name || !responseCodec) continue;
    register(SERVICE + method, async (call) => {
      const handler = handlers[method];
      if (!handler) {
        refused.add(method);
        throw new Refused(`${method} is not served during a replay check`);
      }
      const response = await handler(requestCodec.decode(call.request) as never, describe(call));
      return Buffer.from(responseCodec.encode(response).finish());
    });
  }
  const bound = await promisify(server.bindAsync.bind(server))(`127.0.0.1:${port}`, ServerCredentials.createInsecure());
  return { address: `127.0.0.1:${bound}`, refused, close: () => server.forceShutdown() };
}

function codeOf(error: unknown): status {
  if (error instanceof NotFound) return status.NOT_FOUND;
  return error instanceof Refused ? status.UNIMPLEMENTED : status.INTERNAL;
}

function describe(call: ServerUnaryCall<Buffer, Buffer>): Call {
  const cancelling = new AbortController();
  call.once('cancelled', () => cancelling.abort());
  const words = ['client-name', 'client-version'].flatMap((key) => call.metadata.get(key).slice(0, 1).map(String));
  return { cancelled: cancelling.signal, sdk: words.join(' ') || undefined };
}
