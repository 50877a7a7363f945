import { parse } from "yaml";
import { kubeconfigFor } from "../rig/control";
import { kubectl } from "./cloud";
import { codeBlock } from "./docs";
import { run } from "./pulumi";

const READER = "pulumi-sail-reader";
let kubeconfig: string;

/** Makes a user who has only the read-only role of the docs. */
export async function allowReader() {
  kubectl("apply -f -", parse(codeBlock("docs/reference/rights.md", "yaml", READER)));
  kubectl("apply -f -", {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRoleBinding",
    metadata: { name: READER },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: READER },
    subjects: [{ kind: "User", name: "reader" }],
  });
  kubeconfig = await kubeconfigFor("reader");
}

/** Runs `sailctl drift` as that user. */
export function sailctlDrift(cluster, ...flags: string[]) {
  return run("sailctl", ["drift", "--cluster", cluster.id, ...flags], {
    env: { ...process.env, KUBECONFIG: kubeconfig },
  });
}

export async function driftOf(cluster) {
  const { code, stdout, output } = await sailctlDrift(cluster, "--format", "json");
  if (code === 1) throw new Error(output);
  return { code, report: JSON.parse(stdout) };
}
