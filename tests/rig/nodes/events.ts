import type { KubernetesObject } from "@kubernetes/client-node";
import type { KubeClient } from "../kube/client";

const API_VERSIONS = {
  Pod: "v1",
  NodeClaim: "karpenter.sh/v1",
  NodePool: "karpenter.sh/v1",
  EC2NodeClass: "karpenter.k8s.aws/v1",
};

export interface Notice {
  type?: "Normal" | "Warning";
  reason: string;
  message: string;
}

/** Records each distinct event once. */
export class Events {
  private readonly recorded = new Set<string>();

  constructor(
    private readonly kube: KubeClient,
    private readonly component: string,
  ) {}

  async record(kind: keyof typeof API_VERSIONS, { metadata = {} }: KubernetesObject, notice: Notice): Promise<void> {
    const { name, namespace, uid } = metadata;
    const key = `${uid} ${notice.reason} ${notice.message}`;
    if (this.recorded.has(key)) return;
    this.recorded.add(key);
    const now = new Date();
    const event = {
      metadata: { generateName: `${name?.slice(0, 50)}-` },
      involvedObject: { apiVersion: API_VERSIONS[kind], kind, name, namespace, uid },
      type: "Warning",
      ...notice,
      source: { component: this.component },
      reportingComponent: this.component,
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    // Events are best effort: a namespace that is being deleted takes none.
    await this.kube.create(`/api/v1/namespaces/${namespace ?? "default"}/events`, event).catch(() => undefined);
  }
}
