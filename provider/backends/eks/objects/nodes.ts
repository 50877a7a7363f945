import { isObject, member, pick, shortHash } from "../../../model/json";
import type { WantedObject } from "../../../model/objects";
import type { Instance, AnyResource, Resource } from "../../../model/records";
import { mergeTags, type Tags } from "../../../model/aws/tags";
import type { DriverSpec, VolumeSpec } from "../../../model/types.generated";
import { LABELS, nodeObjectName, type NodeRole, ownerLabels } from "../names";
import { awsTags } from "./cluster";

/** The `spec` of the EC2NodeClass that the cluster's `nodeClassFrom` names. */
export type NodeTemplate = Readonly<Record<string, unknown>>;

/** What a node needs in order to start in the right place and join the cluster. */
const COPIED = [
  "subnetSelectorTerms",
  "securityGroupSelectorTerms",
  "associatePublicIPAddress",
  "amiSelectorTerms",
  "amiFamily",
  "role",
  "instanceProfile",
  "userData",
  "kubelet",
];

const GP3_BASE_THROUGHPUT = 125;

/** What a pool labels its nodes with, and its pods select. The hash keeps them off nodes from before a resize. */
export function nodeLabels(
  profileKey: string,
  role: NodeRole,
  { instanceType, volume }: DriverSpec,
): Record<string, string> {
  return { [LABELS.profile]: profileKey, [LABELS.role]: role, [LABELS.nodeSpec]: shortHash({ instanceType, volume }) };
}

/** The well-known labels that a pool requires of its nodes. */
export function instanceLabels(instanceType: string, { architecture }: Instance): Record<string, string> {
  return {
    "node.kubernetes.io/instance-type": instanceType,
    "karpenter.sh/capacity-type": "on-demand",
    "kubernetes.io/arch": architecture,
    "kubernetes.io/os": "linux",
  };
}

function listAt(template: NodeTemplate, key: string): unknown[] {
  const value = template[key];
  return Array.isArray(value) ? value : [];
}

/** In lower case, as in an alias such as `al2023@latest`. */
export function amiFamilyOf(template: NodeTemplate): string {
  const alias = listAt(template, "amiSelectorTerms")
    .map((term) => member(term, "alias"))
    .find(Boolean);
  const family = template.amiFamily ?? alias;
  return typeof family === "string" ? family.replace(/@.*/, "").toLowerCase() : "custom";
}

/** Karpenter also puts these on an IAM instance profile, which refuses two keys that differ only in case. */
export function nodeTags(resource: AnyResource, template: NodeTemplate): Tags {
  return mergeTags(isObject(template.tags) ? (template.tags as Tags) : {}, awsTags(resource));
}

function blockDevices(volume: VolumeSpec, template: NodeTemplate): object[] {
  const mappings = listAt(template, "blockDeviceMappings");
  const kmsKeyID = mappings.map((mapping) => member(member(mapping, "ebs"), "kmsKeyID")).find(Boolean);
  const common = { encrypted: true, ...(kmsKeyID ? { kmsKeyID } : {}) };
  const ebs = {
    ...common,
    volumeType: volume.type,
    volumeSize: `${volume.sizeGiB}Gi`,
    iops: volume.iops,
    ...(volume.type === "gp3" ? { throughput: volume.throughput ?? GP3_BASE_THROUGHPUT } : {}),
    deleteOnTermination: volume.deleteOnTermination,
  };
  const family = amiFamilyOf(template);
  if (family === "bottlerocket") {
    // Bottlerocket keeps its system on one small volume, and images and pods' data on a second.
    const system = { ...common, volumeType: "gp3", volumeSize: "4Gi", deleteOnTermination: true };
    return [
      { deviceName: "/dev/xvda", ebs: system },
      { deviceName: "/dev/xvdb", rootVolume: true, ebs },
    ];
  }
  // A custom AMI may boot from another device, which the template then names. With Amazon Linux, that is a second disk.
  const only = family === "custom" && mappings.length === 1 ? mappings[0] : undefined;
  const root = mappings.find((mapping) => member(mapping, "rootVolume")) ?? only;
  return [{ deviceName: member(root, "deviceName") ?? "/dev/xvda", rootVolume: true, ebs }];
}

function nodeClassSpec(resource: Resource<"profile">, volume: VolumeSpec, template: NodeTemplate): object {
  return {
    ...pick(template, COPIED),
    blockDeviceMappings: blockDevices(volume, template),
    // One hop keeps pods from the instance metadata service, and so from the node's own role.
    metadataOptions: {
      httpEndpoint: "enabled",
      httpProtocolIPv6: "disabled",
      httpPutResponseHopLimit: 1,
      httpTokens: "required",
    },
    tags: nodeTags(resource, template),
  };
}

function nodePoolSpec(resource: Resource<"profile">, role: NodeRole, node: DriverSpec, instance: Instance): object {
  const { key } = resource.id;
  const requirements = instanceLabels(node.instanceType, instance);
  // The pool has no limit: maxNodes counts for each Spark session, and sessions share the pool.
  return {
    template: {
      metadata: { labels: nodeLabels(key, role, node) },
      spec: {
        nodeClassRef: { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: nodeObjectName(key, role) },
        requirements: Object.entries(requirements).map(([label, value]) => ({
          key: label,
          operator: "In",
          values: [value],
        })),
        taints: [{ key: LABELS.profile, value: key, effect: "NoSchedule" }],
        expireAfter: "Never",
      },
    },
    // Sail drops annotations from its workers, so they cannot ask not to be disturbed. The pool itself must keep
    // Karpenter from a busy node, whether it is underused, old or behind a new AMI.
    disruption: {
      consolidationPolicy: "WhenEmpty",
      consolidateAfter: resource.cluster.spec.consolidationDelay,
      budgets: [
        { nodes: "100%", reasons: ["Empty"] },
        { nodes: "0", reasons: ["Drifted", "Underutilized"] },
      ],
    },
  };
}

/** A node class and a node pool for the driver, and for the workers if there are any. */
export function nodeObjects(resource: Resource<"profile">, template: NodeTemplate | undefined): WantedObject[] {
  const { spec, resolved } = resource.record;
  const metadata = { labels: ownerLabels(resource.id) };
  return (["driver", "worker"] as const).flatMap((role) => {
    const [node, instance] = [spec[role], resolved.instances?.[role]];
    if (!node || !instance) return [];
    const name = nodeObjectName(resource.id.key, role);
    // With no template the cluster is not ready, and says so. What was made from an earlier one is left as it is.
    return [
      {
        kind: "EC2NodeClass",
        name,
        state: template && { metadata, spec: nodeClassSpec(resource, node.volume, template) },
      },
      { kind: "NodePool", name, state: template && { metadata, spec: nodePoolSpec(resource, role, node, instance) } },
    ];
  });
}
