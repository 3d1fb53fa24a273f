import { describe, expect, it } from 'vitest';
import { STRUCTS } from '../../../src/render/template-fields.ts';
import { templateJson } from '../../../src/render/template-json.ts';
import { NEWER_TEMPLATE } from '../../support/newer-template.ts';
import { POD_TEMPLATE_SCHEMA, schemaFields } from '../../support/random-template.ts';

/** What follows `containers` in the serialised pod spec. */
function specJson(spec: object): string {
  return templateJson({ spec: { containers: [], ...spec } }).slice(
    '{"metadata":{},"spec":{"containers":[],'.length,
    -2,
  );
}

describe('templateJson', () => {
  it('writes fields in the order of the Go types, with those that Go always writes', () => {
    expect(
      templateJson({ spec: { containers: [{ image: 'nginx:latest', name: 'main' }] }, metadata: { name: 'test-pod' } }),
    ).toBe(
      '{"metadata":{"name":"test-pod"},"spec":{"containers":[{"name":"main","image":"nginx:latest","resources":{}}]}}',
    );
  });

  it('drops nulls and empty values, but not optional ones that are present', () => {
    const dropped = { hostNetwork: false, hostname: '', volumes: [], nodeSelector: {}, overhead: {}, affinity: null };
    expect(specJson({ ...dropped, hostUsers: false, priority: 0, securityContext: {} })).toBe(
      '"securityContext":{},"priority":0,"hostUsers":false',
    );
  });

  // The API server replaces these values with its defaults, so the comparison with its JSON never sees them.
  it('writes the empty values of defaulted fields as Go does', () => {
    const container = {
      name: 'w',
      ports: [{ containerPort: 1, protocol: '' }],
      env: [{ name: 'N', valueFrom: { fieldRef: { apiVersion: '', fieldPath: 'p' } } }],
      livenessProbe: { httpGet: { path: '', port: 1, scheme: '' }, timeoutSeconds: 0, periodSeconds: 0 },
      readinessProbe: { grpc: { port: 1 }, successThreshold: 0, failureThreshold: 0 },
      terminationMessagePath: '',
      terminationMessagePolicy: '',
      imagePullPolicy: '',
    };
    const volume = {
      name: 'v',
      iscsi: { iscsiInterface: '' },
      rbd: { pool: '', user: '', keyring: '' },
      scaleIO: { storageMode: '', fsType: '' },
      ephemeral: { volumeClaimTemplate: {} },
    };
    expect(specJson({ ephemeralContainers: [container], restartPolicy: '', dnsPolicy: '', schedulerName: '' })).toBe(
      '"ephemeralContainers":[{"name":"w","ports":[{"containerPort":1}],' +
        '"env":[{"name":"N","valueFrom":{"fieldRef":{"fieldPath":"p"}}}],"resources":{},' +
        '"livenessProbe":{"httpGet":{"port":1}},"readinessProbe":{"grpc":{"port":1,"service":null}}}]',
    );
    expect(templateJson({ spec: { containers: [], volumes: [volume as never] } })).toContain(
      '"iscsi":{"targetPortal":"","iqn":"","lun":0},"rbd":{"monitors":null,"image":""},' +
        '"scaleIO":{"gateway":"","system":"","secretRef":null},' +
        '"ephemeral":{"volumeClaimTemplate":{"metadata":{},"spec":{"resources":{}}}}',
    );
  });

  it('reads a null in a list or map as the zero value', () => {
    const spec = { nodeSelector: { a: null }, securityContext: { supplementalGroups: [null] }, tolerations: [null] };
    expect(specJson({ ...spec, overhead: { cpu: null } })).toBe(
      '"nodeSelector":{"a":""},"securityContext":{"supplementalGroups":[0]},"tolerations":[{}],"overhead":{"cpu":"0"}',
    );
  });

  it('escapes strings as Go does', () => {
    expect(specJson({ hostname: '<>&\u2028\u2029\b\f\n\x01"\\/\x7fé😀\ud800' })).toBe(
      '"hostname":"\\u003c\\u003e\\u0026\\u2028\\u2029\\b\\f\\n\\u0001\\"\\\\/\x7fé😀\ufffd"',
    );
  });

  it('sorts map keys by their UTF-8 bytes, whatever JavaScript makes of them', () => {
    const keys = ['10', '9', 'Z', '__proto__', 'a', '\uffff', '😀'];
    const nodeSelector = Object.fromEntries(keys.toReversed().map((key) => [key, '']));
    expect(specJson({ nodeSelector })).toBe(`"nodeSelector":{${keys.map((key) => `"${key}":""`).join(',')}}`);
  });

  it('places the fields of Kubernetes 1.35 and 1.36', () => {
    const workloadRef = { podGroupReplicaKey: '', podGroup: 'g', name: 'w' };
    expect(specJson({ schedulingGroup: { podGroupName: '' }, workloadRef, hostnameOverride: 'h' })).toBe(
      '"hostnameOverride":"h","workloadRef":{"name":"w","podGroup":"g"},"schedulingGroup":{"podGroupName":""}',
    );
    const podCertificate = { userAnnotations: { b: '', a: '' }, certificateChainPath: 'c' };
    expect(specJson({ volumes: [{ name: 'v', projected: { sources: [{ podCertificate }] } }] })).toContain(
      '{"certificateChainPath":"c","userAnnotations":{"a":"","b":""}}',
    );
  });

  // The text is what Go's encoding/json writes from the types of k8s.io/api v0.38.0.
  it('places the fields of Kubernetes 1.37 and 1.38', () => {
    expect(templateJson(NEWER_TEMPLATE as never)).toBe(
      '{"metadata":{},"spec":{"volumes":[{"name":"a","emptyDir":{"medium":"Memory","mode":0}},{"name":"b",' +
        '"secret":{"items":[{"key":"k","path":"p","user":0}],"optional":true,"defaultUser":0}},{"name":"c",' +
        '"configMap":{"name":"c","optional":true,"defaultUser":1}},{"name":"d",' +
        '"downwardAPI":{"items":[{"path":"p","mode":256,"user":3}],"defaultUser":2}},{"name":"e",' +
        '"projected":{"sources":[{"serviceAccountToken":{"path":"t","user":5}},{"clusterTrustBundle":{"path":"b",' +
        '"user":6}},{"podCertificate":{"signerName":"s","keyType":"ED25519","userAnnotations":{"a":"b"},' +
        '"user":7}}],"defaultUser":4}}],"containers":[{"name":"worker","image":"app:v1","resources":{},' +
        '"volumeMounts":[{"name":"a","mountPath":"/a","bindMountOptions":["noexec"]},{"name":"b",' +
        '"mountPath":"/b"}],"livenessProbe":{"httpGet":{"port":1,"protocol":"HTTP2"}},' +
        '"readinessProbe":{"grpc":{"port":2,"service":"","mode":"TLS"}},' +
        '"securityContext":{"seccompProfile":{"type":"OCI","oci":{"ref":"r","baseProfile":{"type":"Localhost",' +
        '"localhostProfile":"l"}}},"cgroupOptions":{"mountMode":"Writable"}},"hostCgroupNamespace":false,' +
        '"tty":true}],"evictionResponders":[{"name":"example.com/drain","priority":0}],"podNetwork":"None"}}',
    );
  });

  it('hashes newer pod spec fields that could always be stored as it always has', () => {
    expect(specJson({ podNetwork: 'None', evictionResponders: [], future: 1 })).toBe(
      '"evictionResponders":[],"future":1,"podNetwork":"None"',
    );
  });

  it('writes unknown fields after the known ones, sorted, with their empty values', () => {
    const spec = JSON.parse('{"z":{"b":[1.5,null,{}],"a":""},"__proto__":1,"a":false,"gone":null,"hostname":"h"}');
    expect(specJson(spec)).toBe('"hostname":"h","__proto__":1,"a":false,"z":{"a":"","b":[1.5,null,{}]}');
  });

  it('copes with the deepest nesting that the API server stores', () => {
    const nested = `${'[{"a":'.repeat(5000)}1${'}]'.repeat(5000)}`;
    expect(specJson({ future: JSON.parse(nested) })).toBe(`"future":${nested}`);
  });
});

describe('the pod template schema', () => {
  function tableFields(type: string | undefined, parent = ''): string[] {
    return [...(STRUCTS.get(type ?? '') ?? [])].flatMap(([name, field]) => [
      `${parent}.${name}`,
      ...tableFields(field.type, `${parent}.${name}`),
    ]);
  }

  it('has exactly the fields that the serialiser knows', () => {
    const paths = schemaFields().map(([path]) => path);
    expect(tableFields('PodTemplateSpec').sort()).toEqual(paths.sort());
  });

  it('has only the defaults of the Go controller, since they are hashed', () => {
    const defaults = schemaFields()
      .filter(([, field]) => field.default !== undefined)
      .map(([path, field]) => `${path.split('.').slice(-2).join('.')}=${JSON.stringify(field.default)}`);
    expect([...new Set(defaults)].sort()).toEqual([
      'azureDisk.fsType="ext4"',
      'azureDisk.readOnly=false',
      'configMap.name=""',
      'configMapKeyRef.name=""',
      'configMapRef.name=""',
      'fileKeyRef.optional=false',
      'grpc.service=""',
      'imagePullSecrets.name=""',
      'iscsi.iscsiInterface="default"',
      'nodePublishSecretRef.name=""',
      'ports.protocol="TCP"',
      'rbd.keyring="/etc/ceph/keyring"',
      'rbd.pool="rbd"',
      'rbd.user="admin"',
      'scaleIO.fsType="xfs"',
      'scaleIO.storageMode="ThinProvisioned"',
      'secret.name=""',
      'secretKeyRef.name=""',
      'secretRef.name=""',
    ]);
  });

  it('is small enough for a CRD to hold three copies and install with kubectl apply', () => {
    expect(JSON.stringify(POD_TEMPLATE_SCHEMA).length).toBeLessThan(58_000);
  });
});
