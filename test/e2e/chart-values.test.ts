import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import manifest from '../../package.json' with { type: 'json' };
import { CHART } from '../../scripts/chart/helm.ts';
import { admissionPolicy } from '../../src/api/admission-policy.ts';
import { parseAllowedResources } from '../../src/api/allowed-resources.ts';
import { allowing, renderChart } from '../support/chart.ts';

const ofKind = (manifests: any[], kind: string) => manifests.find((it) => it.kind === kind);
const podOf = (manifests: any[]) => ofKind(manifests, 'Deployment').spec.template.spec;
const chartFile = (name: string) => parse(readFileSync(`${CHART}/${name}`, 'utf8'));

test("the chart has the package's version", () => {
  expect(chartFile('Chart.yaml')).toMatchObject({ version: manifest.version, appVersion: manifest.version });
});

test.each([
  ['', false],
  ['ScaledObject,ConfigMap,Goose.example.com=geese', true],
])('the policy for "%s" is that of `shiftboss policy`', async (kinds, strip) => {
  const rendered = await renderChart({
    workerResourceTemplate: { ...allowing(kinds), hpaMatchLabelsStripTemporalPrefix: strip },
  });
  const allowed = parseAllowedResources(kinds);
  const specsOf = (manifests: any[]) =>
    manifests.filter(({ kind }) => kind === 'ValidatingAdmissionPolicy').map(({ spec }) => spec);
  const policies = specsOf(admissionPolicy({ allowed, stripMetricPrefix: strip }));
  expect(policies).toHaveLength(3);
  expect(specsOf(rendered)).toEqual(expect.arrayContaining(policies));
  const { value } = podOf(rendered).containers[0].env.find(({ name }: any) => name === 'ALLOWED_KINDS');
  expect(parseAllowedResources(value)).toEqual(allowed);
});

test('each value reaches the pod', async () => {
  const passedOn = {
    nodeSelector: { pool: 'system' },
    tolerations: [{ operator: 'Exists' }],
    topologySpreadConstraints: [{ maxSkew: 1 }],
    affinity: { nodeAffinity: {} },
    priorityClassName: 'high',
    priority: 1_000_000,
    terminationGracePeriodSeconds: 30,
    hostNetwork: true,
    dnsPolicy: 'Default',
  };
  const rendered = await renderChart({
    ...passedOn,
    replicas: 3,
    image: { repository: 'example.com/boss', tag: 'one', pullPolicy: 'Always', pullSecrets: ['a', { name: 'b' }] },
    serviceAccount: { create: false, name: 'mine' },
    podLabels: { team: 'x' },
    podAnnotations: { note: 'y' },
    podSecurityContext: { runAsUser: 7 },
    containerSecurityContext: { runAsGroup: 8 },
    resources: { limits: { memory: '1Gi' } },
    extraEnv: [{ name: 'A', value: 'b' }],
    extraVolumes: [{ name: 'ca' }],
    extraVolumeMounts: [{ name: 'ca', mountPath: '/ca' }],
    metrics: { port: 9090, disableAuth: true },
    workerResourceTemplate: {
      allowedResources: [{ kinds: ['Policy', 'PolicySet'], apiGroups: ['a.b'], resources: ['policysets', 'policies'] }],
    },
    controller: {
      logLevel: 'warn',
      defaultMinVersionsToKeep: 0,
      maxVersionsIneligibleForDeletion: 0,
      identity: 'me',
      predecessorIdentities: ['a/b', 'c'],
      watchLabelSelector: 'shard in (a, b)',
      prometheusAddress: 'http://prometheus:9090',
      settledCheckInterval: '1m',
    },
  });
  expect(ofKind(rendered, 'ServiceAccount')).toBeUndefined();
  expect(ofKind(rendered, 'Deployment').spec).toMatchObject({
    replicas: 3,
    template: { metadata: { labels: { team: 'x' }, annotations: { note: 'y' } } },
  });
  const { containers, ...pod } = podOf(rendered);
  expect(pod).toEqual({
    ...passedOn,
    serviceAccountName: 'mine',
    securityContext: { runAsUser: 7 },
    imagePullSecrets: [{ name: 'a' }, { name: 'b' }],
    volumes: [{ name: 'ca' }],
  });
  expect(containers[0]).toMatchObject({
    image: 'example.com/boss:one',
    imagePullPolicy: 'Always',
    securityContext: { runAsGroup: 8 },
    resources: { limits: { memory: '1Gi' } },
    volumeMounts: [{ name: 'ca', mountPath: '/ca' }],
    args: [
      'run',
      '--leader-elect',
      '--health-probe-bind-address=:8081',
      '--metrics-bind-address=:9090',
      '--log-level=warn',
      '--default-min-versions-to-keep=0',
      '--predecessor-identities=a/b,c',
      '--prometheus-address=http://prometheus:9090',
      '--settled-check-interval=1m',
      '--watch-label-selector=shard in (a, b)',
    ],
  });
  expect(Object.fromEntries(containers[0].env.map(({ name, value }: any) => [name, value]))).toMatchObject({
    A: 'b',
    CONTROLLER_IDENTITY: 'me',
    ALLOWED_KINDS: 'Policy.a.b=policies,PolicySet.a.b=policysets',
    CONTROLLER_MAX_DEPLOYMENT_VERSIONS_INELIGIBLE_FOR_DELETION: '0',
  });
});

test('the controller may make pods, and is told its image, only with rbac.replay', async () => {
  const under = async (replay: boolean) => {
    const objects = await renderChart({ rbac: { replay }, image: { repository: 'example.com/boss', tag: 'v1' } });
    const rules = objects
      .flatMap((object) => object.rules ?? [])
      .filter(({ resources }) => resources?.includes('pods'));
    const { args } = objects.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0];
    return [rules.flatMap(({ verbs }) => verbs), args.filter((arg: string) => arg.includes('replay'))];
  };
  expect(await under(false)).toEqual([['list'], []]);
  expect(await under(true)).toEqual([['list', 'create', 'delete'], ['--replay-image=example.com/boss:v1']]);
});

test('the controller may change ConfigMaps and Secrets only with rbac.holdConfig', async () => {
  const verbsUnder = async (values: object) =>
    (await renderChart(values))
      .flatMap(({ rules = [] }) => rules)
      .flatMap(({ resources, verbs }) => (resources?.includes('secrets') ? verbs : []));
  expect(await verbsUnder({})).toEqual(['get']);
  expect(await verbsUnder({ rbac: { holdConfig: true } })).toEqual(['get', 'patch']);
});

test('with everything optional turned off, only the Deployment and its account are left', async () => {
  const off = { create: false };
  const values = { rbac: off, admissionPolicy: off, metrics: { enabled: false }, defaultPodAntiAffinity: false };
  const rendered = await renderChart(values);
  expect(rendered.map(({ kind }) => kind)).toEqual(['ServiceAccount', 'Deployment']);
  expect(podOf(rendered).containers[0].args).toContain('--metrics-bind-address=0');
  expect(podOf(rendered).affinity).toBeUndefined();
});

test.each([
  ['https', false],
  ['http', true],
])('the ServiceMonitor scrapes the Service over %s', async (scheme, disableAuth) => {
  const labels = { release: 'monitoring' };
  const rendered = await renderChart({
    metrics: { disableAuth },
    prometheus: { enabled: true, rules: { enabled: true }, labels },
    grafanaDashboard: { enabled: true },
  });
  const [service, monitor] = ['Service', 'ServiceMonitor'].map((kind) => ofKind(rendered, kind));
  expect(service.metadata.labels).toMatchObject(monitor.spec.selector.matchLabels);
  expect(monitor).toMatchObject({
    metadata: { labels },
    spec: { endpoints: [{ port: service.spec.ports[0].name, scheme, honorLabels: true }] },
  });
  expect('bearerTokenFile' in monitor.spec.endpoints[0]).toBe(!disableAuth);
  expect(ofKind(rendered, 'PrometheusRule')).toMatchObject({
    metadata: { labels },
    spec: chartFile('files/alerts.yaml'),
  });
  expect(JSON.parse(ofKind(rendered, 'ConfigMap').data['shiftboss.json']).title).toBe('Shiftboss');
});

test('the ServiceMonitor takes its token from a Secret where Prometheus may read no file', async () => {
  const rendered = await renderChart({ prometheus: { enabled: true, bearerTokenSecret: { name: 'scraper' } } });
  const [endpoint] = ofKind(rendered, 'ServiceMonitor').spec.endpoints;
  expect(endpoint.authorization).toEqual({ credentials: { name: 'scraper', key: 'token' } });
  expect(endpoint.bearerTokenFile).toBeUndefined();
});

test('each credential is mounted as a whole directory, where its flag points', async () => {
  const { volumes, containers } = podOf(
    await renderChart({
      serviceAccountToken: { audience: 'temporal' },
      extraVolumes: [{ name: 'ca' }],
      controller: {
        prometheusAddress: 'https://mimir',
        prometheusBearerTokenSecret: { name: 'mimir', key: 'bearer' },
        prometheusHeadersSecret: { name: 'tenant' },
      },
    }),
  );
  const token = { audience: 'temporal', expirationSeconds: 3600, path: 'token' };
  expect(volumes).toEqual([
    { name: 'ca' },
    { name: 'prometheus-token', secret: { secretName: 'mimir', items: [{ key: 'bearer', path: 'token' }] } },
    { name: 'prometheus-headers', secret: { secretName: 'tenant' } },
    { name: 'temporal-token', projected: { sources: [{ serviceAccountToken: token }] } },
  ]);
  const mounts = volumes.slice(1).map(({ name }: any) => ({ name, mountPath: `/var/run/shiftboss/${name}` }));
  expect(containers[0].volumeMounts).toEqual(mounts.map((mount: object) => ({ ...mount, readOnly: true })));
  expect(containers[0].args.slice(-3)).toEqual([
    `--prometheus-bearer-token-file=${mounts[0].mountPath}/token`,
    `--prometheus-headers-dir=${mounts[1].mountPath}`,
    `--service-account-token-path=${mounts[2].mountPath}/token`,
  ]);
});

const withoutEffect = (manifests: any[]) =>
  ofKind(manifests, 'Deployment').metadata.annotations?.['shiftboss/values-without-effect']?.split(', ');

test('values that the Go chart accepts render, and those with no effect are named', async () => {
  const rendered = await renderChart({
    enabled: true,
    'cert-manager': { installCRDs: true },
    metrics: { serviceMonitor: { enabled: true } },
    controller: { replicaCount: 1 },
    rbac: { restrictWatchNamespace: ['shop'] },
    podLabels: { anything: 'goes' },
    hostNetwork: true,
    serviceAccount: { create: false },
    workerResourceTemplate: {
      allowedResources: [{ kinds: ['A', 'B'], apiGroups: ['x', 'y'], resources: ['as', 'bs', 'cs'] }],
    },
  });
  expect(withoutEffect(rendered)).toEqual([
    'cert-manager',
    'controller.replicaCount',
    'enabled',
    'metrics.serviceMonitor',
    'rbac.restrictWatchNamespace',
    'workerResourceTemplate.allowedResources[0].resources[2]',
  ]);
  expect(podOf(rendered)).toMatchObject({
    serviceAccountName: 'boss-service-account',
    dnsPolicy: 'ClusterFirstWithHostNet',
  });
  expect(podOf(rendered).containers[0].env).toContainEqual({
    name: 'ALLOWED_KINDS',
    value: 'A.x=as,A.y=as,B.x=bs,B.y=bs',
  });
  expect(withoutEffect(await renderChart())).toBeUndefined();
});

test.each([
  [{ memory: '128Mi' }, { cpu: '50m', memory: '128Mi' }],
  [
    { memory: 100_000_000, cpu: 0.02 },
    { cpu: 0.02, memory: 100_000_000 },
  ],
  [
    { memory: '0.5Gi', cpu: 1 },
    { cpu: '50m', memory: '192Mi' },
  ],
])('under the limits %j no request is above its limit', async (limits, requests) => {
  const rendered = await renderChart({ resources: { limits } });
  expect(podOf(rendered).containers[0].resources).toEqual({ limits, requests });
});

const resources = (entry: object) => ({
  workerResourceTemplate: { allowedResources: [{ kinds: ['A'], apiGroups: ['a'], resources: ['as'], ...entry }] },
});

test.each([
  [{ replicas: 'two' }, /replicas/],
  [{ metrics: { port: 8081 } }, /metrics.port: 8081 serves the health probes/],
  [{ metrics: { enabled: false }, prometheus: { enabled: true } }, /prometheus.enabled: .* set metrics.enabled/],
  [{ image: { repository: 'temporalio/temporal-worker-controller' } }, /image.repository: this is the Go/],
  [{ controller: { prometheusHeadersSecret: { name: 'mimir' } } }, /controller.prometheusAddress: a token/],
  [{ podLabels: { 'app.kubernetes.io/name': 'x' } }, /podLabels: .* selector/],
  [{ extraEnv: [{ name: 'ALLOWED_KINDS' }] }, /set workerResourceTemplate.allowedResources instead/],
  [resources({ kinds: ['A', 'Goose'], resources: ['as', 'geese'] }), /plural of Goose/],
  [resources({ resources: ['*'] }), /allowedResources.0.resources/],
])('%j is refused', async (values, message) => {
  await expect(renderChart(values)).rejects.toThrow(message);
});

test('destinations become flags that the controller takes, and a right to read just their Secrets', async () => {
  const team = { name: 'team', type: 'slack', secret: 'team-slack', notifications: ['aborted'] };
  const rendered = await renderChart({ notifications: { clusterName: 'eu', destinations: [team] } });
  const { args } = rendered.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0];
  const flag = args.find((arg: string) => arg.startsWith('--notification-destination='));
  expect([JSON.parse(flag.slice(flag.indexOf('=') + 1)), args]).toEqual([
    team,
    expect.arrayContaining(['--cluster-name=eu']),
  ]);
  const { rules } = rendered.find(({ metadata }) => metadata.name === 'boss-leader-election-role');
  expect(rules.at(-1)).toMatchObject({ resources: ['secrets'], resourceNames: ['team-slack'] });

  const refusalOf = (...destinations: object[]) => expect(renderChart({ notifications: { destinations } })).rejects;
  await refusalOf(team, team).toThrow('two are named team');
  await refusalOf({ ...team, url: 'https://hooks.example' }).toThrow(/url/);
});
