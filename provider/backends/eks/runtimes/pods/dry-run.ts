import { SailError } from "../../../../model/errors";
import { excerpt } from "../../../text";
import { hasStatus, type KubeClient } from "../../kube/client";
import { collectionPath } from "../../kube/kinds";
import { type Pod } from "../../kube/types";

/** Rethrows an error from creating a pod, with a fix that fits when the cluster's own rules are the cause. */
export function explainRefusal(error: unknown): never {
  if (!hasStatus(error, 400, 403, 422)) throw error;
  throw new SailError("runtime.pod_refused", {
    problem: `Kubernetes refuses the profile's pods: ${excerpt(error.detail, 600)}.`,
    fix: "Exempt its namespace from the policy or quota named there, or else run `pulumi up --refresh`.",
  });
}

/** Creates a pod as a server-side dry run. The result is what the cluster's admission webhooks would make of it now. */
export function dryRunPod(
  kube: KubeClient,
  namespace: string | undefined,
  { metadata, spec }: { readonly metadata: object; readonly spec: object },
): Promise<Pod> {
  const pod = { metadata: { ...metadata, generateName: "dry-run-" }, spec };
  return kube.request<Pod>("POST", `${collectionPath("Pod", namespace)}?dryRun=All`, pod).catch(explainRefusal);
}
