import { quote } from "../../model/errors";
import { member } from "../../model/json";
import type { Resource } from "../../model/records";
import type { Readiness } from "../../model/types.generated";
import type { Connection, LiveCluster } from "./connection";
import { hasStatus } from "./kube/client";
import { apiVersionOf, type KubeObject } from "./kube/kinds";
import { eksOf, MAX_TAGS } from "./objects/cluster";
import { gatewayProblem } from "./gateway/status";
import { amiFamilyOf, nodeTags, type NodeTemplate } from "./objects/nodes";

/** The node class that the cluster's nodes are copied from. */
export function templateOf(
  live: LiveCluster,
  resource: Pick<Resource<"cluster">, "cluster">,
): Promise<KubeObject | undefined> {
  return live.readShared("EC2NodeClass", eksOf(resource).nodeClassFrom);
}

export async function hasKarpenter({ kube }: LiveCluster): Promise<boolean> {
  try {
    await kube.request("GET", `/apis/${apiVersionOf("EC2NodeClass")}`);
    return true;
  } catch (error) {
    if (hasStatus(error, 404)) return false;
    throw error;
  }
}

async function nodeProblem(live: LiveCluster, resource: Resource<"cluster">): Promise<string | undefined> {
  const name = quote(eksOf(resource).nodeClassFrom);
  const template = await templateOf(live, resource);
  const then = "then run `pulumi up --refresh`.";
  if (!template) {
    return (await hasKarpenter(live))
      ? `There is no node class (EC2NodeClass) ${name} to copy from. Create it or correct eks.nodeClassFrom, ${then}`
      : `Karpenter is not installed on the EKS cluster. Install version 1 or later, ${then}`;
  }
  const spec = template.spec as NodeTemplate;
  if (amiFamilyOf(spec).startsWith("windows")) {
    return `The node class ${name} launches Windows, and Sail needs Linux. Name another in eks.nodeClassFrom, ${then}`;
  }
  const tags = Object.keys(nodeTags(resource, spec)).length;
  if (tags > MAX_TAGS) {
    return `With those of the node class ${name}, a node has ${tags} tags, and AWS leaves room for ${MAX_TAGS}. Remove some, ${then}`;
  }
  const conditions = member(template.status, "conditions");
  const ready: unknown =
    Array.isArray(conditions) && conditions.find((condition) => member(condition, "type") === "Ready");
  if (member(ready, "status") !== "False") return undefined;
  return `Karpenter says that the node class ${name} is not ready: ${quote(member(ready, "message"))}. Correct it, ${then}`;
}

export async function clusterReadiness(
  { live, location }: Connection,
  resource: Resource<"cluster">,
): Promise<Readiness> {
  if (!live) return { ready: false, reason: `The EKS cluster ${quote(location.clusterName)} is gone.` };
  const [nodes, gateway] = await Promise.all([nodeProblem(live, resource), gatewayProblem(live.kube, resource)]);
  const reason = nodes ?? gateway?.reason;
  return reason === undefined ? { ready: true } : { ready: false, reason };
}
