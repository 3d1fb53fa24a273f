// Cuts the messages that we send and receive out of Temporal's protocol. All of it would cost the controller 10 MB more.
import proto from '@temporalio/proto';
import protobuf, { type Enum, type INamespace, type Root, type Type } from 'protobufjs/light.js';
import { ERROR_MESSAGES, METHODS, rpcNameOf, SERVICE_PACKAGE } from '../src/temporal/methods.ts';
import { emit } from './emit.ts';

const whole = (proto as unknown as Root).resolveAll();
const used = new Set<Type | Enum>();

function use(definition: Type | Enum): void {
  if (used.has(definition)) return;
  used.add(definition);
  if (!('fields' in definition)) return;
  for (const field of definition.fieldsArray) {
    const { resolvedType } = field.resolve();
    if (resolvedType) use(resolvedType);
  }
  // A nested definition comes with its parent, so what it refers to must be there too.
  for (const nested of definition.nestedArray) use(nested as Type | Enum);
}

const messages = METHODS.map(rpcNameOf).flatMap((name) => [`${name}Request`, `${name}Response`]);
for (const name of messages) use(whole.lookupType(`${SERVICE_PACKAGE}.${name}`));
for (const name of Object.values(ERROR_MESSAGES)) use(whole.lookupType(name));
for (const { parent } of used) if (parent instanceof protobuf.Type) use(parent);

const root: INamespace = {};
for (const definition of [...used].sort((a, b) => (a.fullName < b.fullName ? -1 : 1))) {
  if (definition.parent instanceof protobuf.Type) continue;
  let namespace = root;
  for (const name of definition.fullName.split('.').slice(1, -1)) {
    namespace.nested ??= {};
    namespace.nested[name] ??= {};
    namespace = namespace.nested[name] as INamespace;
  }
  namespace.nested = { ...namespace.nested, [definition.name]: definition.toJSON() };
}

const comment = "Generated from @temporalio/proto: Temporal's API, by Temporal Technologies, under the MIT licence.";
await emit('src/temporal/protocol.generated.json', `${JSON.stringify({ comment, ...root })}\n`);
