import { type OwnVariable, ownVariables } from '../../render/own-variables.ts';
import { identityVariables } from '../../render/pod-template.ts';
import { listed } from '../../support/text.ts';
import { scalerOf } from '../core/attachments.ts';
import type { Context, Situation } from '../core/context.ts';
import { isRegistered } from '../core/versions.ts';

/** The variables that the spec's groups set although the controller sets them too, as the next build would run. */
export function ownVariablesInSpec({ desired, snapshot, target }: Situation): OwnVariable[] {
  const { endpoint, security = {} } = snapshot.connection ?? {};
  if (!desired || !target || !endpoint) return [];
  const identity = identityVariables(snapshot.object.metadata, target.buildID, desired.temporalNamespace);
  const given = { identity, connection: { hostPort: endpoint.hostPort, security } };
  return desired.groups.flatMap(({ name, template }) => ownVariables(template, given, name));
}

/** Gives each build at most one Event for the variables that win, and one for those that are replaced. */
export function noteOwnVariables(context: Context): void {
  const { target, temporal, notices, asides } = context;
  const found = ownVariablesInSpec(context);
  const summary = (wanted: OwnVariable['winner']) =>
    listed(
      found.filter(({ winner }) => winner === wanted).map(({ message }) => message),
      3,
      '; ',
    );
  const warn = (reason: string, message: string) =>
    notices.push({ type: 'Warning', reason, message, occurrence: `${target?.buildID} ${message}` });

  const [replaced, winning] = [summary('controller'), summary('template')];
  if (replaced) warn('FieldHasNoEffect', replaced);
  if (!winning) return;
  warn('ConnectionOverridden', `${winning}. Remove it from env, unless the pods are meant to connect another way`);
  // It is then the likeliest reason that a build never shows up in Temporal.
  if (temporal && target?.deployments.length && !isRegistered(target)) asides.push(winning);
}

export function noteIneffectiveFields({ desired, specIsReported, notices }: Context): void {
  if (specIsReported) return;
  for (const message of desired?.ineffective ?? [])
    notices.push({ type: 'Warning', reason: 'FieldHasNoEffect', message, occurrence: message });
}

export function noteReplicasBesideScaler({ desired, target, snapshot, notices }: Context): void {
  for (const { name, replicas } of desired?.groups ?? []) {
    const scaler = replicas && target && scalerOf(snapshot, target.buildID, name);
    if (!scaler) continue;
    const message = `replicas is ${replicas}, but ${scaler.kind} ${scaler.name} owns the count, so it is only what a build starts with. Remove replicas, or the autoscaler's WorkerResourceTemplate`;
    notices.push({ type: 'Warning', reason: 'ReplicasBesideAutoscaler', message, occurrence: `${name} ${replicas}` });
  }
}
