import type { V1DaemonSet, V1Node, V1Pod, V1Taint } from "@kubernetes/client-node";
import type { KubeClient } from "../kube/client";
import { Informer } from "../kube/informer";
import { REGION } from "../names";
import { LOOPBACK } from "../support/http";
import type { InstanceType, InstanceTypes } from "./instance-types";
import { admits, hasEnded, INSTANCE_TYPE, type Labels, ZONE } from "./placement";
import { minus, requestsOf, type Resources, sum, toQuantities } from "./resources";

export interface Machine {
  labels: Labels;
  taints?: V1Taint[];
  capacity: Resources;
  allocatable: Resources;
}

/** The cluster's nodes and pods, as every double sees them. */
export class Fleet {
  readonly nodes: Informer<V1Node>;
  readonly pods: Informer<V1Pod>;
  readonly daemonSets: Informer<V1DaemonSet>;
  kubeletPort = 0;
  private launched = 0;

  constructor(
    kube: KubeClient,
    readonly instanceTypes: InstanceTypes,
  ) {
    this.nodes = new Informer(kube, "/api/v1/nodes");
    this.pods = new Informer(kube, "/api/v1/pods");
    this.daemonSets = new Informer(kube, "/apis/apps/v1/daemonsets");
  }

  podsOn(nodeName: string | undefined) {
    return this.pods.all().filter((pod) => nodeName && pod.spec?.nodeName === nodeName && !hasEnded(pod));
  }

  daemonRequests({ labels, taints }: Machine): Resources {
    const specs = this.daemonSets.all().flatMap(({ spec }) => spec?.template.spec ?? []);
    return sum({}, ...specs.filter((spec) => admits(spec, labels, taints)).map(requestsOf));
  }

  /** No DaemonSet's pod runs here, so their requests come off what the node offers instead. */
  roomOn(machine: Machine): Resources {
    return minus(machine.allocatable, this.daemonRequests(machine));
  }

  addNode(machine: Machine) {
    const id = (++this.launched).toString(16).padStart(17, "0");
    const name = `i-${id}.ec2.internal`;
    const now = new Date();
    return this.nodes.create({
      metadata: { name, labels: { ...machine.labels, "kubernetes.io/hostname": name } },
      spec: { taints: machine.taints, providerID: `aws:///${machine.labels[ZONE]}/i-${id}` },
      status: {
        capacity: toQuantities(machine.capacity),
        allocatable: toQuantities(this.roomOn(machine)),
        conditions: [
          { type: "Ready", status: "True", reason: "KubeletReady", lastHeartbeatTime: now, lastTransitionTime: now },
        ],
        addresses: [{ type: "InternalIP", address: LOOPBACK }],
        daemonEndpoints: { kubeletEndpoint: { Port: this.kubeletPort } },
      },
    });
  }
}

export function machineLabels({ name, architecture }: InstanceType, zone: string): Labels {
  return {
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": architecture,
    "topology.kubernetes.io/region": REGION,
    [ZONE]: zone,
    [INSTANCE_TYPE]: name,
  };
}

/** The DaemonSets that a new EKS cluster has, with their default requests. */
export async function seedDaemonSets(kube: KubeClient): Promise<void> {
  for (const [name, cpu] of Object.entries({
    "aws-node": "50m",
    "kube-proxy": "100m",
    "eks-pod-identity-agent": "0",
  })) {
    const labels = { "k8s-app": name };
    const containers = [{ name, image: name, resources: { requests: { cpu } } }];
    const template = { metadata: { labels }, spec: { containers, tolerations: [{ operator: "Exists" }] } };
    await kube.create("/apis/apps/v1/namespaces/kube-system/daemonsets", {
      metadata: { name },
      spec: { selector: { matchLabels: labels }, template },
    });
  }
}
