// What must be installed on an EKS cluster beside pulumi-sail.
import { EKS } from "@aws-sdk/client-eks";
import { failed, ok, type CheckResult, warning } from "../../../model/doctor-checks";
import { quote } from "../../../model/errors";
import type { EksLocation } from "../../../model/ids";
import { member } from "../../../model/json";
import { iamPrefix } from "../../../model/aws/arns";
import { excerpt } from "../../text";
import { iamOf } from "../aws/iam/client";
import { type AwsSession, unless } from "../aws/session";
import type { LiveCluster } from "../connection";
import type { KubeClient } from "../kube/client";
import { hasKarpenter } from "../readiness";
import { conditionOf, type WithConditions } from "../kube/types";

const AGENT = "eks-pod-identity-agent";
/** The DaemonSets of other network plugins that enforce policies. */
const ENFORCERS = ["calico-node", "cilium", "antrea-agent", "kube-router"];

export async function karpenter(live: LiveCluster, nodeClass: string): Promise<CheckResult> {
  if (!(await hasKarpenter(live))) {
    return failed("Karpenter 1.0 or later is not installed.", "Install it, or make the cluster with pulumi-sail/eks.");
  }
  const all = await live.kube.list<WithConditions>("EC2NodeClass", undefined);
  const template = all.find(({ metadata }) => metadata.name === nodeClass);
  const named = `The EC2NodeClass ${quote(nodeClass)}`;
  if (!template) {
    const others = all.map(({ metadata }) => metadata.name).filter((name) => !name.startsWith("sail-"));
    const choice = others.length > 0 ? `, or set eks.nodeClassFrom to one of ${others.slice(0, 10).join(", ")}` : "";
    return failed(`${named} does not exist.`, `Create it${choice}.`);
  }
  const ready = conditionOf(template, "Ready");
  if (ready?.status === "True") return ok(`the EC2NodeClass ${quote(nodeClass)} is ready`);
  return ready
    ? failed(`${named} is not ready: ${excerpt(ready.message)}.`, `See \`kubectl describe ec2nodeclass ${nodeClass}\`.`)
    : failed(`${named} has no status, so Karpenter has not seen it.`, "Check that Karpenter's pods are running.");
}

export async function podIdentity(aws: AwsSession, { kube }: LiveCluster, clusterName: string): Promise<CheckResult> {
  const call = aws.call("eks:DescribeAddon", () => aws.client(EKS).describeAddon({ clusterName, addonName: AGENT }));
  const status = (await unless("ResourceNotFoundException", call))?.addon?.status;
  if (status === "ACTIVE" || status === "UPDATING") return ok("the Pod Identity agent is installed");
  const addon = `--cluster-name ${clusterName} --addon-name ${AGENT}`;
  if (status) return failed(`The Pod Identity agent is ${status}.`, `See \`aws eks describe-addon ${addon}\`.`);
  if (await kube.get({ kind: "DaemonSet", namespace: "kube-system", name: AGENT })) {
    return ok("the Pod Identity agent is installed, though not as an add-on");
  }
  return failed(
    "The Pod Identity agent is not installed, so pods would get no credentials.",
    `Run \`aws eks create-addon ${addon}\`, or set eks.identity to "irsa".`,
  );
}

export async function irsa(aws: AwsSession, { issuer }: LiveCluster, location: EksLocation): Promise<CheckResult> {
  const OpenIDConnectProviderArn = `${iamPrefix(location)}:oidc-provider/${issuer.replace(/^https:\/\//, "")}`;
  const provider = await unless(
    "NoSuchEntity",
    aws.call("iam:GetOpenIDConnectProvider", () => iamOf(aws).getOpenIDConnectProvider({ OpenIDConnectProviderArn })),
  );
  if (provider?.ClientIDList?.includes("sts.amazonaws.com"))
    return ok("IAM trusts the cluster's OpenID Connect issuer");
  return failed(
    "IAM has no OpenID Connect provider for this cluster with the audience sts.amazonaws.com.",
    `Run \`eksctl utils associate-iam-oidc-provider --cluster ${location.clusterName} --approve\`, or use Pod Identity.`,
  );
}

export async function networkPolicies(kube: KubeClient): Promise<CheckResult> {
  const daemons = await kube.list("DaemonSet", undefined);
  const other = daemons.find(({ metadata }) => ENFORCERS.includes(metadata.name));
  if (other) return ok(`enforced by ${other.metadata.name}`);
  const cni = daemons.find(({ metadata }) => metadata.name === "aws-node" && metadata.namespace === "kube-system");
  const containers = (member(member(member(cni?.spec, "template"), "spec"), "containers") ?? []) as {
    args?: string[];
  }[];
  if (containers.some(({ args }) => args?.includes("--enable-network-policy=true")))
    return ok("enforced by the VPC CNI");
  return warning(
    "Nothing seems to enforce network policies, so any pod could reach a running engine and use its role.",
    'Add {"enableNetworkPolicy": "true"} to the configuration of the vpc-cni add-on.',
  );
}
