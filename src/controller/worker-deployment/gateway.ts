import { TemporalError } from '../../temporal/errors.ts';
import type { TemporalGateway } from '../../temporal/gateway.ts';
import type { Keys } from '../connection/keyring.ts';
import type { Ports } from '../ports.ts';
import type { Memory } from './memory.ts';

/** The way to an object's Temporal namespace. Throws the fault of Secrets that cannot be used. */
export function gatewayOf(
  { temporal }: Ports,
  { endpoint, keys }: Memory,
  as: keyof Keys = 'controller',
): TemporalGateway {
  if (!endpoint) throw new Error('there is no Connection');
  const { credentials, fault } = keys[as] ?? keys.controller;
  if (fault) throw new TemporalError(fault.kind, fault.message);
  return temporal.gatewayFor(endpoint, credentials);
}
