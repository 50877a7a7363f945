import type { V1ConfigMap } from "@kubernetes/client-node";
import { ignoreRace } from "../../kube/client";
import { LOOPBACK } from "../../support/http";
import type { PodContext } from "./context";

/** The entries of a ConfigMap or a Secret. A missing one is an error unless it is optional. */
export async function entriesOf(
  { host, pod }: PodContext,
  kind: "configmap" | "secret",
  { name, optional }: { name?: string; optional?: boolean },
): Promise<Map<string, Buffer>> {
  const path = `/api/v1/namespaces/${pod.metadata.namespace}/${kind}s/${name}`;
  const object = await host.kube.get<V1ConfigMap>(path).catch(ignoreRace);
  if (!object && !optional) throw new Error(`${kind} "${name}" not found`);
  const decode = (entries: Record<string, string> = {}, encoding: BufferEncoding) =>
    Object.entries(entries).map(([key, value]) => [key, Buffer.from(value, encoding)] as const);
  return new Map([
    ...decode(object?.data, kind === "secret" ? "base64" : "utf8"),
    ...decode(object?.binaryData, "base64"),
  ]);
}

/** A field of the downward API. */
export function fieldOf({ pod, ip }: PodContext, path: string): string {
  const { metadata, spec } = pod;
  const [, map, key] = /^metadata\.(labels|annotations)(?:\['(.*)'\])?$/.exec(path) ?? [];
  if (map) {
    const entries = metadata[map as "labels" | "annotations"] ?? {};
    const lines = Object.entries(entries).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    return key ? (entries[key] ?? "") : lines.join("\n");
  }
  const fields: Record<string, string | undefined> = {
    "metadata.name": metadata.name,
    "metadata.namespace": metadata.namespace,
    "metadata.uid": metadata.uid,
    "spec.nodeName": spec.nodeName,
    "spec.serviceAccountName": spec.serviceAccountName,
    "status.podIP": ip,
    "status.podIPs": ip,
    "status.hostIP": LOOPBACK,
    "status.hostIPs": LOOPBACK,
  };
  return fields[path] ?? "";
}
