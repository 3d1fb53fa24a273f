// What OpenAPI does not say about Kubernetes' Go types: the order of their fields, and which empty ones are written.
//
//   name         left out when "", 0, false or an empty list
//   name?        written whenever it is present (a pointer in Go)
//   name=JSON    always written; as this value when it is absent
//   name:Type    a struct of this table, Quantity or Integer, or a list of them; or a map, Strings or Quantities
//
// Entries decide build IDs. Adding a field that users can already store (any in PodSpec) can move it in the
// serialised text, and so restart their workers.

const CONTAINER = `name="" image command args workingDir ports:ContainerPort envFrom:EnvFromSource env:EnvVar
  resources:ResourceRequirements={} resizePolicy:ContainerResizePolicy restartPolicy?
  restartPolicyRules:ContainerRestartRule volumeMounts:VolumeMount volumeDevices:VolumeDevice livenessProbe:Probe
  readinessProbe:Probe startupProbe:Probe lifecycle:Lifecycle terminationMessagePath terminationMessagePolicy
  imagePullPolicy securityContext:SecurityContext hostCgroupNamespace? stdin stdinOnce tty`;

const TABLE: Record<string, string> = {
  PodTemplateSpec: 'metadata:ObjectMeta={} spec:PodSpec={}',
  ObjectMeta: 'name namespace labels:Strings annotations:Strings finalizers',
  PodSpec: `volumes:Volume initContainers:Container containers:Container=null ephemeralContainers:EphemeralContainer
    restartPolicy terminationGracePeriodSeconds? activeDeadlineSeconds? dnsPolicy nodeSelector:Strings
    serviceAccountName serviceAccount automountServiceAccountToken? nodeName hostNetwork hostPID hostIPC
    shareProcessNamespace? securityContext:PodSecurityContext imagePullSecrets:LocalObjectReference hostname subdomain
    affinity:Affinity schedulerName tolerations:Toleration hostAliases:HostAlias priorityClassName priority?
    dnsConfig:PodDNSConfig readinessGates:PodReadinessGate runtimeClassName? enableServiceLinks? preemptionPolicy?
    overhead:Quantities topologySpreadConstraints:TopologySpreadConstraint setHostnameAsFQDN? os:PodOS hostUsers?
    schedulingGates:PodSchedulingGate resourceClaims:PodResourceClaim resources:ResourceRequirements hostnameOverride?
    workloadRef:WorkloadReference schedulingGroup:PodSchedulingGroup`,
  Volume: `name="" hostPath:HostPathVolume emptyDir:EmptyDirVolume gcePersistentDisk:GCEPersistentDiskVolume
    awsElasticBlockStore:AWSElasticBlockStoreVolume gitRepo:GitRepoVolume secret:SecretVolume nfs:NFSVolume
    iscsi:ISCSIVolume glusterfs:GlusterfsVolume persistentVolumeClaim:PersistentVolumeClaimVolume rbd:RBDVolume
    flexVolume:FlexVolume cinder:CinderVolume cephfs:CephFSVolume flocker:FlockerVolume downwardAPI:DownwardAPIVolume
    fc:FCVolume azureFile:AzureFileVolume configMap:ConfigMapVolume vsphereVolume:VsphereVirtualDiskVolume
    quobyte:QuobyteVolume azureDisk:AzureDiskVolume photonPersistentDisk:PhotonPersistentDiskVolume
    projected:ProjectedVolume portworxVolume:PortworxVolume scaleIO:ScaleIOVolume storageos:StorageOSVolume
    csi:CSIVolume ephemeral:EphemeralVolume image:ImageVolume`,
  HostPathVolume: 'path="" type?',
  EmptyDirVolume: 'medium sizeLimit:Quantity mode?',
  GCEPersistentDiskVolume: 'pdName="" fsType partition readOnly',
  AWSElasticBlockStoreVolume: 'volumeID="" fsType partition readOnly',
  GitRepoVolume: 'repository="" revision directory',
  SecretVolume: 'secretName items:KeyToPath defaultMode? optional? defaultUser?',
  KeyToPath: 'key="" path="" mode? user?',
  NFSVolume: 'server="" path="" readOnly',
  ISCSIVolume: `targetPortal="" iqn="" lun=0 iscsiInterface fsType readOnly portals chapAuthDiscovery chapAuthSession
    secretRef:LocalObjectReference initiatorName?`,
  LocalObjectReference: 'name',
  GlusterfsVolume: 'endpoints="" path="" readOnly',
  PersistentVolumeClaimVolume: 'claimName="" readOnly',
  RBDVolume: 'monitors=null image="" fsType pool user keyring secretRef:LocalObjectReference readOnly',
  FlexVolume: 'driver="" fsType secretRef:LocalObjectReference readOnly options:Strings',
  CinderVolume: 'volumeID="" fsType readOnly secretRef:LocalObjectReference',
  CephFSVolume: 'monitors=null path user secretFile secretRef:LocalObjectReference readOnly',
  FlockerVolume: 'datasetName datasetUUID',
  DownwardAPIVolume: 'items:DownwardAPIVolumeFile defaultMode? defaultUser?',
  DownwardAPIVolumeFile: 'path="" fieldRef:ObjectFieldSelector resourceFieldRef:ResourceFieldSelector mode? user?',
  ObjectFieldSelector: 'apiVersion fieldPath=""',
  ResourceFieldSelector: 'containerName resource="" divisor:Quantity=0',
  FCVolume: 'targetWWNs lun? fsType readOnly wwids',
  AzureFileVolume: 'secretName="" shareName="" readOnly',
  ConfigMapVolume: 'name items:KeyToPath defaultMode? optional? defaultUser?',
  VsphereVirtualDiskVolume: 'volumePath="" fsType storagePolicyName storagePolicyID',
  QuobyteVolume: 'registry="" volume="" readOnly user group tenant',
  AzureDiskVolume: 'diskName="" diskURI="" cachingMode? fsType? readOnly? kind?',
  PhotonPersistentDiskVolume: 'pdID="" fsType',
  ProjectedVolume: 'sources:VolumeProjection=null defaultMode? defaultUser?',
  VolumeProjection: `secret:SecretProjection downwardAPI:DownwardAPIProjection configMap:ConfigMapProjection
    serviceAccountToken:ServiceAccountTokenProjection clusterTrustBundle:ClusterTrustBundleProjection
    podCertificate:PodCertificateProjection`,
  SecretProjection: 'name items:KeyToPath optional?',
  DownwardAPIProjection: 'items:DownwardAPIVolumeFile',
  ConfigMapProjection: 'name items:KeyToPath optional?',
  ServiceAccountTokenProjection: 'audience expirationSeconds? path="" user?',
  ClusterTrustBundleProjection: 'name? signerName? labelSelector:LabelSelector optional? path="" user?',
  LabelSelector: 'matchLabels:Strings matchExpressions:LabelSelectorRequirement',
  LabelSelectorRequirement: 'key="" operator="" values',
  PodCertificateProjection: `signerName keyType maxExpirationSeconds? credentialBundlePath keyPath
    certificateChainPath userAnnotations:Strings user?`,
  PortworxVolume: 'volumeID="" fsType readOnly',
  ScaleIOVolume: `gateway="" system="" secretRef:LocalObjectReference=null sslEnabled protectionDomain storagePool
    storageMode volumeName fsType readOnly`,
  StorageOSVolume: 'volumeName volumeNamespace fsType readOnly secretRef:LocalObjectReference',
  CSIVolume: 'driver="" readOnly? fsType? volumeAttributes:Strings nodePublishSecretRef:LocalObjectReference',
  EphemeralVolume: 'volumeClaimTemplate:PersistentVolumeClaimTemplate',
  PersistentVolumeClaimTemplate: 'metadata:ObjectMeta={} spec:PersistentVolumeClaimSpec={}',
  PersistentVolumeClaimSpec: `accessModes selector:LabelSelector resources:VolumeResourceRequirements={} volumeName
    storageClassName? volumeMode? dataSource:TypedLocalObjectReference dataSourceRef:TypedObjectReference
    volumeAttributesClassName?`,
  VolumeResourceRequirements: 'limits:Quantities requests:Quantities',
  TypedLocalObjectReference: 'apiGroup=null kind="" name=""',
  TypedObjectReference: 'apiGroup=null kind="" name="" namespace?',
  ImageVolume: 'reference pullPolicy',
  Container: CONTAINER,
  ContainerPort: 'name hostPort containerPort=0 protocol hostIP',
  EnvFromSource: 'prefix configMapRef:ConfigMapEnvSource secretRef:SecretEnvSource',
  ConfigMapEnvSource: 'name optional?',
  SecretEnvSource: 'name optional?',
  EnvVar: 'name="" value valueFrom:EnvVarSource',
  EnvVarSource: `fieldRef:ObjectFieldSelector resourceFieldRef:ResourceFieldSelector
    configMapKeyRef:ConfigMapKeySelector secretKeyRef:SecretKeySelector fileKeyRef:FileKeySelector`,
  ConfigMapKeySelector: 'name key="" optional?',
  SecretKeySelector: 'name key="" optional?',
  FileKeySelector: 'volumeName="" path="" key="" optional?',
  ResourceRequirements: 'limits:Quantities requests:Quantities claims:ResourceClaim',
  ResourceClaim: 'name="" request',
  ContainerResizePolicy: 'resourceName="" restartPolicy=""',
  ContainerRestartRule: 'action exitCodes:ContainerRestartRuleOnExitCodes',
  ContainerRestartRuleOnExitCodes: 'operator values:Integer',
  VolumeMount:
    'name="" readOnly recursiveReadOnly? mountPath="" subPath mountPropagation? subPathExpr bindMountOptions',
  VolumeDevice: 'name="" devicePath=""',
  Probe: `exec:ExecAction httpGet:HTTPGetAction tcpSocket:TCPSocketAction grpc:GRPCAction initialDelaySeconds
    timeoutSeconds periodSeconds successThreshold failureThreshold terminationGracePeriodSeconds?`,
  ExecAction: 'command',
  HTTPGetAction: 'path port=0 host scheme httpHeaders:HTTPHeader protocol?',
  HTTPHeader: 'name="" value=""',
  TCPSocketAction: 'port=0 host',
  GRPCAction: 'port=0 service=null mode?',
  Lifecycle: 'postStart:LifecycleHandler preStop:LifecycleHandler stopSignal?',
  LifecycleHandler: 'exec:ExecAction httpGet:HTTPGetAction tcpSocket:TCPSocketAction sleep:SleepAction',
  SleepAction: 'seconds=0',
  SecurityContext: `capabilities:Capabilities privileged? seLinuxOptions:SELinuxOptions
    windowsOptions:WindowsSecurityContextOptions runAsUser? runAsGroup? runAsNonRoot? readOnlyRootFilesystem?
    allowPrivilegeEscalation? procMount? seccompProfile:SeccompProfile appArmorProfile:AppArmorProfile
    cgroupOptions:CgroupOptions`,
  CgroupOptions: 'mountMode?',
  Capabilities: 'add drop',
  SELinuxOptions: 'user role type level',
  WindowsSecurityContextOptions: 'gmsaCredentialSpecName? gmsaCredentialSpec? runAsUserName? hostProcess?',
  SeccompProfile: 'type="" localhostProfile? oci:SecurityProfileOCI',
  SecurityProfileOCI: 'ref="" baseProfile:SecurityProfileOCIBase',
  SecurityProfileOCIBase: 'type="" localhostProfile?',
  AppArmorProfile: 'type="" localhostProfile?',
  EphemeralContainer: `${CONTAINER} targetContainerName`,
  PodSecurityContext: `seLinuxOptions:SELinuxOptions windowsOptions:WindowsSecurityContextOptions runAsUser?
    runAsGroup? runAsNonRoot? supplementalGroups:Integer supplementalGroupsPolicy? fsGroup? sysctls:Sysctl
    fsGroupChangePolicy? seccompProfile:SeccompProfile appArmorProfile:AppArmorProfile seLinuxChangePolicy?`,
  Sysctl: 'name="" value=""',
  Affinity: 'nodeAffinity:NodeAffinity podAffinity:PodAffinity podAntiAffinity:PodAntiAffinity',
  NodeAffinity: `requiredDuringSchedulingIgnoredDuringExecution:NodeSelector
    preferredDuringSchedulingIgnoredDuringExecution:PreferredSchedulingTerm`,
  NodeSelector: 'nodeSelectorTerms:NodeSelectorTerm=null',
  NodeSelectorTerm: 'matchExpressions:NodeSelectorRequirement matchFields:NodeSelectorRequirement',
  NodeSelectorRequirement: 'key="" operator="" values',
  PreferredSchedulingTerm: 'weight=0 preference:NodeSelectorTerm={}',
  PodAffinity: `requiredDuringSchedulingIgnoredDuringExecution:PodAffinityTerm
    preferredDuringSchedulingIgnoredDuringExecution:WeightedPodAffinityTerm`,
  PodAffinityTerm: `labelSelector:LabelSelector namespaces topologyKey="" namespaceSelector:LabelSelector
    matchLabelKeys mismatchLabelKeys`,
  WeightedPodAffinityTerm: 'weight=0 podAffinityTerm:PodAffinityTerm={}',
  PodAntiAffinity: `requiredDuringSchedulingIgnoredDuringExecution:PodAffinityTerm
    preferredDuringSchedulingIgnoredDuringExecution:WeightedPodAffinityTerm`,
  Toleration: 'key operator value effect tolerationSeconds?',
  HostAlias: 'ip="" hostnames',
  PodDNSConfig: 'nameservers searches options:PodDNSConfigOption',
  PodDNSConfigOption: 'name value?',
  PodReadinessGate: 'conditionType=""',
  TopologySpreadConstraint: `maxSkew=0 topologyKey="" whenUnsatisfiable="" labelSelector:LabelSelector minDomains?
    nodeAffinityPolicy? nodeTaintsPolicy? matchLabelKeys`,
  PodOS: 'name=""',
  PodSchedulingGate: 'name=""',
  PodResourceClaim: 'name="" resourceClaimName? resourceClaimTemplateName?',
  WorkloadReference: 'name="" podGroup="" podGroupReplicaKey',
  PodSchedulingGroup: 'podGroupName?',
};

export interface Field {
  type: string | undefined;
  keepsZero: boolean;
  /** Undefined for a field that is left out when absent. */
  whenAbsent: unknown;
}

/** Fields by name, in the order that Go writes them. */
export type Struct = ReadonlyMap<string, Field>;

export const STRUCTS: ReadonlyMap<string, Struct> = new Map(
  Object.entries(TABLE).map(([type, fields]) => [type, new Map(fields.split(/\s+/).map(parseField))]),
);

function parseField(notation: string): [string, Field] {
  const [, name, type, pointer, absent] = /^(\w+)(?::(\w+))?(?:(\?)|=(.+))?$/.exec(notation) ?? [];
  if (!name) throw new Error(`malformed entry in the pod template table: ${notation}`);
  const whenAbsent: unknown = absent === undefined ? undefined : JSON.parse(absent);
  return [name, { type, keepsZero: pointer !== undefined || absent !== undefined, whenAbsent }];
}
