import { isDeepStrictEqual } from 'node:util';
import type { Container, EnvVar, PodTemplateSpec, Volume, VolumeMount } from 'kubernetes-types/core/v1';
import { DEFAULT_TOKEN_SECONDS, namesFiles, type Security, workerSecurity } from '../api/connection.ts';
import { ANNOTATION, ENV } from '../api/names.ts';
import { sha256Hex } from '../support/hash.ts';
import type { Endpoint } from '../temporal/model.ts';

// What a Connection puts into a pod template. Names, paths and order are those of Temporal's Go controller.

const TLS = {
  enabled: 'TEMPORAL_TLS',
  serverName: 'TEMPORAL_TLS_SERVER_NAME',
  key: 'TEMPORAL_TLS_CLIENT_KEY_PATH',
  certificate: 'TEMPORAL_TLS_CLIENT_CERT_PATH',
  ca: 'TEMPORAL_TLS_SERVER_CA_CERT_PATH',
  apiKey: 'TEMPORAL_API_KEY',
  apiKeyFile: 'TEMPORAL_API_KEY_FILE',
};
const VARIABLES: string[] = [ENV.address, ...Object.values(TLS)];
const CLIENT_VOLUME = { name: 'temporal-tls', mountPath: '/etc/temporal/tls', variable: TLS.key };
const CA_VOLUME = { name: 'temporal-tls-ca', mountPath: '/etc/temporal/tls-ca', variable: TLS.ca };
const TOKEN_VOLUME = {
  name: 'temporal-sa-token',
  mountPath: '/var/run/secrets/temporal.io/serviceaccount',
  variable: TLS.apiKeyFile,
};
const TOKEN_FILE = `${TOKEN_VOLUME.mountPath}/token`;
const VOLUMES = [CLIENT_VOLUME, CA_VOLUME, TOKEN_VOLUME];

/** Of what the pods get, so that replacing credentials that only the controller uses restarts nothing. */
export function connectionHash({ hostPort }: Endpoint, security: Security = {}): string {
  const forPods = workerSecurity(security);
  const { tls, mutualTLSSecretRef, apiKeySecretRef } = forPods;
  const secret = mutualTLSSecretRef ?? apiKeySecretRef;
  const token = tokenOf(forPods);
  const parts = [hostPort, tls?.serverName, tls?.caCertSecretRef?.name, secret?.name];
  if (token) parts.push(`\0sa-token\0${token.audience}\0${token.expirationSeconds}`);
  if (namesFiles(forPods)) parts.push('\0tls');
  return sha256Hex(parts.join(''));
}

/** What the hash leaves out: how the pods use the Secret. */
export function credentialUse(security: Security = {}): string | undefined {
  const { mutualTLSSecretRef, apiKeySecretRef, serviceAccountToken } = workerSecurity(security);
  if (serviceAccountToken) return 'serviceAccountToken';
  return mutualTLSSecretRef ? 'mutualTLS' : apiKeySecretRef && `apiKey/${apiKeySecretRef.key}`;
}

/** The same, read back from a template that has been rendered. */
export function credentialUseIn(template: PodTemplateSpec): string | undefined {
  const usersOwn = [...usersOwnInLive(template), ...otherTokens(template)];
  const ours = (template.spec?.containers ?? []).flatMap(({ name, env = [] }) =>
    env.filter((variable) => !usersOwn.includes(`${name}/${variable.name}`)),
  );
  if (ours.some(({ name }) => name === TLS.apiKeyFile)) return 'serviceAccountToken';
  const key = ours.findLast(({ name }) => name === TLS.apiKey)?.valueFrom?.secretKeyRef?.key;
  return ours.some(({ name }) => name === TLS.key) ? 'mutualTLS' : key && `apiKey/${key}`;
}

/** Connects a template as the user wrote it. `identity` overrules the user's entries; the rest yields to them. */
export function connected(
  template: PodTemplateSpec,
  endpoint: Endpoint,
  security: Security,
  identity: EnvVar[],
): PodTemplateSpec {
  const usersOwn = listOwn(
    template,
    ({ env = [] }) => env,
    () => true,
  );
  return inject(template, { endpoint, security, identity, usersOwn });
}

/** Replaces all that the last Connection put into a live template, and keeps the rest, hand edits included. */
export function reconnected(template: PodTemplateSpec, endpoint: Endpoint, security: Security = {}): PodTemplateSpec {
  return inject(template, { endpoint, security, identity: [], usersOwn: usersOwnInLive(template) });
}

/** Whether reconnecting a live template would leave its containers with the settings and Secrets that they have. */
export function connectsAs(template: PodTemplateSpec, endpoint: Endpoint, security: Security = {}): boolean {
  const effect = ({ spec }: PodTemplateSpec) => ({
    variables: spec?.containers.map(({ env = [] }) =>
      VARIABLES.map((name) => env.findLast((set) => set.name === name)),
    ),
    sources: VOLUMES.map(({ name }) => {
      const { secret, projected } = spec?.volumes?.find((volume) => volume.name === name) ?? {};
      return secret?.secretName ?? projected?.sources;
    }),
  });
  return isDeepStrictEqual(effect(template), effect(reconnected(template, endpoint, security)));
}

/** A container, given the connection of a live template's first one, and those of its variables that are named. */
export function connectedLike({ spec }: PodTemplateSpec, container: Container, alsoVariables: string[]): Container {
  const { env: theirVariables = [], volumeMounts: theirMounts = [] } = spec?.containers[0] ?? {};
  const { env = [], volumeMounts = [] } = container;
  const variables = [...VARIABLES, ...alsoVariables]
    .filter((name) => env.every((own) => own.name !== name))
    .flatMap((name) => theirVariables.findLast((variable) => variable.name === name) ?? []);
  const mounts = theirMounts.filter(
    ({ name, mountPath }) =>
      VOLUMES.some((volume) => volume.name === name) && volumeMounts.every((own) => own.mountPath !== mountPath),
  );
  return { ...container, env: [...variables, ...env], volumeMounts: [...volumeMounts, ...mounts] };
}

/** Entries of the user's under names that a Connection may set: `container/VARIABLE`, or the name of a volume. */
function listOwn(
  { spec }: PodTemplateSpec,
  variablesOf: (container: Container) => EnvVar[],
  ownsVolume: (volume: typeof CLIENT_VOLUME) => boolean,
): string[] {
  const variables = (spec?.containers ?? []).flatMap((container) =>
    variablesOf(container).flatMap(({ name }) => (VARIABLES.includes(name) ? `${container.name}/${name}` : [])),
  );
  const volumes = VOLUMES.filter(
    (volume) => spec?.volumes?.some(({ name }) => name === volume.name) && ownsVolume(volume),
  );
  return [...variables, ...volumes.map(({ name }) => name)];
}

function usersOwnInLive(template: PodTemplateSpec): string[] {
  const noted = template.metadata?.annotations?.[ANNOTATION.usersOwn];
  if (noted !== undefined) return noted.split(',');
  // Without the note, what was injected starts at the last address, and overrules earlier entries of the same name.
  const injects = ({ env = [] }: Container, variable: string) => {
    const start = env.findLastIndex(({ name }) => name === ENV.address);
    return start >= 0 && env.slice(start).some(({ name }) => name === variable);
  };
  return listOwn(
    template,
    (container) => (container.env ?? []).filter(({ name }) => !injects(container, name)),
    ({ variable }) => !template.spec?.containers.some((container) => injects(container, variable)),
  );
}

/**
 * The user's entries under the names of our token's variable and volume, which their paths tell from ours. The note
 * lists them only beside a token of ours, so that every other template is as it was before there were tokens.
 */
function otherTokens(template: PodTemplateSpec): string[] {
  const mounts = (template.spec?.containers ?? []).flatMap(({ volumeMounts = [] }) => volumeMounts);
  const isMountedAsOurs = mounts.some(
    ({ name, mountPath }) => name === TOKEN_VOLUME.name && mountPath === TOKEN_VOLUME.mountPath,
  );
  return listOwn(
    template,
    ({ env = [] }) => env.filter(({ name, value }) => name === TLS.apiKeyFile && value !== TOKEN_FILE),
    (volume) => volume === TOKEN_VOLUME && !isMountedAsOurs,
  );
}

interface Injection {
  endpoint: Endpoint;
  security: Security;
  identity: EnvVar[];
  usersOwn: string[];
}

function inject(template: PodTemplateSpec, injection: Injection): PodTemplateSpec {
  const { endpoint, security, identity } = injection;
  const forPods = workerSecurity(security);
  const tokens = otherTokens(template);
  const usersOwn = [...new Set([...injection.usersOwn, ...tokens])];
  const noted = usersOwn.filter((entry) => forPods.serviceAccountToken !== undefined || !tokens.includes(entry));
  const variables = [{ name: ENV.address, value: endpoint.hostPort }, ...identity, ...securityVariables(forPods)];
  const wanted = securityVolumes(forPods);
  const isOurVolume = ({ name }: { name: string }) =>
    VOLUMES.some((volume) => volume.name === name) && !usersOwn.includes(name);

  const containers = (template.spec?.containers ?? []).map(({ env = [], volumeMounts = [], ...container }) => {
    const kept = volumeMounts.filter((mount) => !isOurVolume(mount));
    const added = wanted.filter(({ mount }) => kept.every(({ mountPath }) => mountPath !== mount.mountPath));
    const mounts = [...kept, ...added.map(({ mount }) => mount)];
    return {
      ...container,
      env: merged(env, variables, (name) => usersOwn.includes(`${container.name}/${name}`)),
      ...(mounts.length > 0 && { volumeMounts: mounts }),
    };
  });
  const { volumes: present = [], ...spec } = template.spec ?? {};
  const volumes = [
    ...present.filter((volume) => !isOurVolume(volume)),
    ...wanted.map(({ volume }) => volume).filter(isOurVolume),
  ];
  const annotations = {
    ...template.metadata?.annotations,
    [ANNOTATION.connectionHash]: connectionHash(endpoint, security),
    ...(noted.length > 0 && { [ANNOTATION.usersOwn]: noted.join(',') }),
  };
  return {
    ...template,
    metadata: { ...template.metadata, annotations },
    spec: { ...spec, containers, ...(volumes.length > 0 && { volumes }) },
  };
}

/** An entry keeps its place, since later ones may refer to it as `$(NAME)`. */
function merged(present: EnvVar[], wanted: EnvVar[], isUsersOwn: (name: string) => boolean): EnvVar[] {
  const updated = present.flatMap((variable) => {
    if (isUsersOwn(variable.name)) return variable;
    return wanted.find(({ name }) => name === variable.name) ?? (VARIABLES.includes(variable.name) ? [] : variable);
  });
  return [...updated, ...wanted.filter(({ name }) => present.every((variable) => variable.name !== name))];
}

function tokenOf({ serviceAccountToken }: Security) {
  if (!serviceAccountToken) return undefined;
  const { audience, expirationSeconds = DEFAULT_TOKEN_SECONDS } = serviceAccountToken;
  return { audience, expirationSeconds, path: 'token' };
}

function securityVolumes(security: Security): { volume: Volume; mount: VolumeMount }[] {
  const ofSecret = ({ name, mountPath }: typeof CLIENT_VOLUME, secret?: { name: string }) =>
    secret && { volume: { name, secret: { secretName: secret.name } }, mount: { name, mountPath } };
  const { name, mountPath } = TOKEN_VOLUME;
  const token = tokenOf(security);
  return [
    ofSecret(CLIENT_VOLUME, security.mutualTLSSecretRef),
    ofSecret(CA_VOLUME, security.tls?.caCertSecretRef),
    token && {
      volume: { name, projected: { sources: [{ serviceAccountToken: token }] } },
      mount: { name, mountPath, readOnly: true },
    },
  ].filter((entry) => entry !== undefined);
}

function securityVariables(security: Security): EnvVar[] {
  const { tls, mutualTLSSecretRef, apiKeySecretRef, serviceAccountToken } = security;
  // Pods that get no credentials from us still talk to a server that speaks TLS.
  const needsTLS = tls?.caCertSecretRef !== undefined || serviceAccountToken !== undefined || namesFiles(security);
  const enabled = { name: TLS.enabled, value: 'true' };
  return [
    tls?.serverName ? { name: TLS.serverName, value: tls.serverName } : undefined,
    mutualTLSSecretRef && enabled,
    mutualTLSSecretRef && { name: TLS.key, value: `${CLIENT_VOLUME.mountPath}/tls.key` },
    mutualTLSSecretRef && { name: TLS.certificate, value: `${CLIENT_VOLUME.mountPath}/tls.crt` },
    apiKeySecretRef && { name: TLS.apiKey, valueFrom: { secretKeyRef: apiKeySecretRef } },
    needsTLS && !mutualTLSSecretRef ? enabled : undefined,
    serviceAccountToken && { name: TLS.apiKeyFile, value: TOKEN_FILE },
    tls?.caCertSecretRef && { name: TLS.ca, value: `${CA_VOLUME.mountPath}/ca.crt` },
  ].filter((variable) => variable !== undefined);
}
