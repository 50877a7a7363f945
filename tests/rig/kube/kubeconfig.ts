import { writeFileSync } from "node:fs";
import { CLUSTER_ARN } from "../names";

export interface Login {
  url: string;
  ca?: string;
  token?: string;
  namespace?: string;
}

/** Names the cluster, the user and the context by the cluster's ARN, as `aws eks update-kubeconfig` does. */
export function writeKubeconfig(path: string, { url, ca, token, namespace }: Login): string {
  const name = CLUSTER_ARN;
  const authority = ca && Buffer.from(ca).toString("base64");
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server: url, "certificate-authority-data": authority } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    "current-context": name,
  };
  writeFileSync(path, JSON.stringify(config, null, 2), { mode: 0o600 });
  return path;
}
