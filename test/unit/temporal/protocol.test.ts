import proto from '@temporalio/proto';
import { expect, test } from 'vitest';
import { METHODS, rpcNameOf, SERVICE_PACKAGE } from '../../../src/temporal/methods.ts';
import { rpcOf } from '../../../src/temporal/protocol.ts';

const whole = proto as any;

/** A message with every field set, a few levels deep. Of each oneof, the first member. */
function filled(type: any, depth: number): object {
  const fields = type.fieldsArray.filter((field: any) => !field.partOf || field.partOf.fieldsArray[0] === field);
  const entries = fields.flatMap((field: any) => {
    const { resolvedType, name, map, repeated } = field.resolve();
    if (resolvedType?.fields && depth === 0) return [];
    const plain = { string: name, bool: true, bytes: Buffer.from(name) }[field.type as string] ?? 1;
    const value = resolvedType?.fields ? filled(resolvedType, depth - 1) : plain;
    return [[name, map ? { 1: value } : repeated ? [value] : value]];
  });
  return Object.fromEntries(entries);
}

test.for(METHODS)("%s is sent and read as Temporal's whole protocol does", (method) => {
  const [request, response] = ['Request', 'Response'].map((part) =>
    whole.lookupType(`${SERVICE_PACKAGE}.${rpcNameOf(method)}${part}`),
  );
  const { encode, decode } = rpcOf(method);
  const sent = filled(request, 3);
  expect(encode(sent).toString('hex')).toBe(Buffer.from(request.encode(sent).finish()).toString('hex'));
  const bytes = Buffer.from(response.encode(filled(response, 3)).finish());
  expect(JSON.stringify(decode(bytes))).toBe(JSON.stringify(response.decode(bytes)));
});
