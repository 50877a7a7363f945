import { quote, SailError } from "../../model/errors";
import type { KubeClient } from "./kube/client";
import { collectionPath } from "./kube/kinds";

/**
 * The right that stands for a role across the whole organization. No server has this resource: it exists so that a
 * ClusterRole can name it. Cluster administrators have it through their wildcards.
 */
const ORGANIZATION_WIDE = { group: "pulumi-sail", resource: "workloadconfigs", verb: "create" };

export async function isAllowed(kube: KubeClient, resourceAttributes: object): Promise<boolean> {
  const path = collectionPath("SelfSubjectAccessReview");
  const { status } = await kube.request<{ status: { allowed: boolean } }>("POST", path, {
    spec: { resourceAttributes },
  });
  return status.allowed;
}

export async function whoAmI(kube: KubeClient): Promise<{ username?: string; groups?: string[] }> {
  const path = collectionPath("SelfSubjectReview");
  return (await kube.request<{ status: { userInfo: object } }>("POST", path, {})).status.userInfo;
}

/** Throws unless the caller is in one of the teams or has the organization-wide right, and can make the objects. */
export async function authorizeProfiles(kube: KubeClient, teams: readonly string[]): Promise<void> {
  if (await isAllowed(kube, ORGANIZATION_WIDE)) return;
  const { username, groups = [] } = await whoAmI(kube);
  if (!teams.some((team) => groups.includes(team))) {
    throw new SailError("workload_config.forbidden", {
      problem: `${quote(username)} is in none of the cluster's teams (${teams.join(", ")}).`,
      fix: "Add one of those Kubernetes groups to your EKS access entry, or see docs/reference/rights.md for the organization-wide role.",
    });
  }
  if (!(await isAllowed(kube, { resource: "namespaces", verb: "create" }))) {
    throw new SailError("kubernetes.forbidden", {
      problem: `${quote(username)} may use the cluster's profiles, but lacks the rights to make a profile's objects.`,
      fix: "Grant the deployer's Kubernetes rights that docs/reference/rights.md lists.",
    });
  }
}
