import protobuf, { type INamespace, type Type } from 'protobufjs/light.js';
import { type Method, rpcNameOf, SERVICE_PACKAGE } from './methods.ts';
import definitions from './protocol.generated.json' with { type: 'json' };

const root = protobuf.Root.fromJSON(definitions as INamespace);

export const messageNamed = (name: string): Type => root.lookupType(name);

/** How one method is called over gRPC. */
export interface Rpc {
  path: string;
  encode: (request: object) => Buffer;
  decode: (response: Buffer) => object;
}

export function rpcOf(method: Method): Rpc {
  const name = rpcNameOf(method);
  const request = messageNamed(`${SERVICE_PACKAGE}.${name}Request`);
  const response = messageNamed(`${SERVICE_PACKAGE}.${name}Response`);
  return {
    path: `/${SERVICE_PACKAGE}.WorkflowService/${name}`,
    encode: (message) => Buffer.from(request.encode(message).finish()),
    decode: (bytes) => response.decode(bytes),
  };
}
