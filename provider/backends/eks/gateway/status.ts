import { member } from "../../../model/json";
import type { Resource } from "../../../model/records";
import { hasStatus, type KubeClient } from "../kube/client";
import type { KubeObject } from "../kube/kinds";
import { baseName, GATEWAY, GATEWAY_SELECTOR, NODE_GROUP_LABEL } from "../names";
import { type Condition, conditionOf, type Pod } from "../kube/types";

export interface GatewayProblem {
  /** Why the gateway does not serve, and what to do about it. */
  readonly reason: string;
  /** Whether it may pass by itself. If not, waiting is pointless. */
  readonly isTransient: boolean;
}

interface Deployment extends KubeObject {
  readonly status?: {
    readonly observedGeneration?: number;
    readonly replicas?: number;
    readonly updatedReplicas?: number;
    readonly availableReplicas?: number;
    readonly conditions?: readonly Condition[];
  };
}

/** A gateway that starts before its rights have reached every API server may fail once or twice. */
const TOLERATED_RESTARTS = 2;

const transient = (reason: string): GatewayProblem => ({ reason, isTransient: true });
const permanent = (reason: string): GatewayProblem => ({ reason, isTransient: false });

function endOfMessage(text = ""): string {
  return text.trim().split("\n").slice(-5).join(" ").slice(-500).replace(/\.$/, "");
}

function isAvailable({ metadata, status }: Deployment): boolean {
  const counts = [status?.replicas, status?.updatedReplicas, status?.availableReplicas];
  return status?.observedGeneration === metadata.generation && counts.every((count) => count === 1);
}

async function certificateProblem(kube: KubeClient, namespace: string, name: string | undefined) {
  if (name === undefined) return undefined;
  const secret = await kube.get({ kind: "Secret", name, namespace });
  if (["tls.crt", "tls.key"].every((key) => member(secret?.data, key))) return undefined;
  return permanent(
    `The gateway's TLS Secret ${namespace}/${name} ${secret ? "lacks tls.crt or tls.key" : "does not exist"}. ` +
      "Create it as a kubernetes.io/tls Secret, and the gateway starts by itself.",
  );
}

async function schedulingProblem(kube: KubeClient, { record }: Resource<"cluster">, pod: Pod): Promise<GatewayProblem> {
  const group = record.spec.managementNodes;
  if (
    group &&
    (await kube.list("Node", undefined, { labelSelector: `${NODE_GROUP_LABEL}=${group.nodeGroup}` })).length === 0
  ) {
    const reason = `The node group "${group.nodeGroup}" has no node for the gateway.`;
    return group.desired === 0
      ? permanent(`${reason} Set managementNodes.desired to 1 or more.`)
      : transient(`${reason} If none joins, check the group's size and health in EKS.`);
  }
  const why = conditionOf(pod, "PodScheduled")?.message;
  if (!why) return transient("The gateway's pod is being scheduled.");
  return transient(`The gateway's pod fits no node: ${endOfMessage(why)}. Add a management node, or make room on one.`);
}

function containerProblem(pod: Pod): GatewayProblem {
  const { state, lastState, restartCount = 0 } = pod.status?.containerStatuses?.[0] ?? {};
  const { reason = "", message } = state?.waiting ?? {};
  if (/Image/.test(reason)) {
    return {
      reason: `The gateway's image cannot be pulled: ${endOfMessage(message)}. Let the nodes reach its registry, or set eks.imageMirror.`,
      isTransient: reason === "ErrImagePull",
    };
  }
  const ended = state?.terminated ?? lastState?.terminated;
  if (!ended) return transient(`The gateway is starting${message ? `: ${endOfMessage(message)}` : ""}.`);
  const { namespace, name } = pod.metadata;
  return {
    reason:
      `The gateway exited with code ${ended.exitCode}: ${endOfMessage(ended.message ?? ended.reason)}. ` +
      `See \`kubectl logs --previous -n ${namespace} ${name}\`.`,
    isTransient: restartCount <= TOLERATED_RESTARTS,
  };
}

/** Why the gateway is not available as it is now configured, or `undefined` if it is. */
export async function gatewayProblem(
  kube: KubeClient,
  resource: Resource<"cluster">,
): Promise<GatewayProblem | undefined> {
  const namespace = baseName(resource.id.key);
  const deployment = await kube.get<Deployment>({ kind: "Deployment", name: GATEWAY, namespace });
  if (!deployment || member(deployment.spec, "replicas") === 0) {
    return permanent(
      `The gateway's Deployment is ${deployment ? "scaled to zero" : "missing"}. Run \`pulumi up --refresh\`.`,
    );
  }
  if (isAvailable(deployment)) return undefined;
  const certificate = await certificateProblem(kube, namespace, resource.record.spec.gateway?.tlsSecretName);
  if (certificate) return certificate;

  // Until then, the pods and conditions are those of the previous version, which says nothing about this one.
  const { observedGeneration, replicas = 0, updatedReplicas = 0 } = deployment.status ?? {};
  if (observedGeneration !== deployment.metadata.generation || updatedReplicas < replicas) {
    return transient("The gateway is being rolled out.");
  }
  return podProblem(kube, resource, deployment).catch((error: unknown) => {
    // Teams have no rights on pods or nodes.
    if (!hasStatus(error, 403)) throw error;
    return transient("The gateway is not available. Whoever deploys the cluster is told why.");
  });
}

async function podProblem(
  kube: KubeClient,
  resource: Resource<"cluster">,
  deployment: Deployment,
): Promise<GatewayProblem> {
  const namespace = baseName(resource.id.key);
  const pods = await kube.list<Pod>("Pod", namespace, GATEWAY_SELECTOR);
  const pod = pods.find(({ metadata, status }) => !metadata.deletionTimestamp && status?.phase !== "Failed");
  if (pod) return pod.spec.nodeName ? containerProblem(pod) : schedulingProblem(kube, resource, pod);
  const refusal = conditionOf(deployment, "ReplicaFailure")?.message;
  return transient(
    refusal
      ? `Kubernetes refuses the gateway's pod: ${endOfMessage(refusal)}. Exempt the namespace ${namespace} from that rule.`
      : "The gateway's pod is being created.",
  );
}
