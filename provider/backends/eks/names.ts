import type { Address } from "../../model/ids";

export const LABELS = {
  managedBy: "app.kubernetes.io/managed-by",
  cluster: "pulumi-sail/cluster",
  profile: "pulumi-sail/profile",
  /** On nodes: `driver` or `worker`. */
  role: "pulumi-sail/role",
  /** On nodes: a hash of their size, so that no workload lands on a node from before an edit. */
  nodeSpec: "pulumi-sail/node-spec",
  /** On records and their secrets. */
  record: "pulumi-sail/record",
  group: "pulumi-sail/group",
} as const;

export type NodeRole = "driver" | "worker";

/** The service account of every Sail pod, in its profile's namespace. */
export const SAIL_ACCOUNT = "sail";

/** The name of the namespace, and for a profile of the IAM role. A key holds a hash of its location and kind. */
export function baseName(key: string): string {
  return `sail-${key}`;
}

export function nodeObjectName(profileKey: string, role: NodeRole): string {
  return `${baseName(profileKey)}-${role}`;
}

export function ownerLabels({ cluster, kind, key }: Address): Record<string, string> {
  return {
    [LABELS.managedBy]: "pulumi-sail",
    [LABELS.cluster]: cluster,
    ...(kind === "profile" ? { [LABELS.profile]: key } : {}),
  };
}
