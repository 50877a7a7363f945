import type { V1Pod, V1Service } from "@kubernetes/client-node";
import { createServer } from "node:http";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { listen, LOOPBACK } from "../support/http";
import { type KubeClient, KubeError } from "./client";

// Endpoints may not hold loopback addresses, so a Service's pods are looked up here instead.

export async function readyPodOf(kube: KubeClient, namespace: string, name: string) {
  const { spec } = await kube.get<V1Service>(`/api/v1/namespaces/${namespace}/services/${name}`);
  const labelSelector = Object.entries(spec?.selector ?? {})
    .map((pair) => pair.join("="))
    .join();
  const path = `/api/v1/namespaces/${namespace}/pods?${new URLSearchParams({ labelSelector })}`;
  const pod = (labelSelector ? await kube.list<V1Pod>(path) : []).find(
    ({ metadata, status }) =>
      !metadata?.deletionTimestamp &&
      status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True"),
  );
  const host = pod?.status?.podIP;
  if (!host?.startsWith("127.")) throw new KubeError(503, `no endpoints available for service "${name}"`);
  return { host, ports: spec?.ports ?? [], containers: pod?.spec?.containers ?? [] };
}

/** `port` is the number or the name of one of the Service's ports. An empty one means the port with no name. */
export async function resolveService(kube: KubeClient, namespace: string, name: string, port: string) {
  const { host, ports, containers } = await readyPodOf(kube, namespace, name);
  const target = ports.find((entry) => String(entry.port) === port || (entry.name ?? "") === port)?.targetPort;
  const named = containers.flatMap((container) => container.ports ?? []).find((entry) => entry.name === target);
  const number = typeof target === "string" ? named?.containerPort : target;
  if (!number) throw new KubeError(503, `no endpoints available for service "${name}:${port}"`);
  return { host, port: number };
}

export function splice(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ]) {
    from.on("error", () => to.destroy()).on("close", () => to.end());
    from.pipe(to);
  }
}

/** Stands in for cluster DNS, for gRPC clients: a CONNECT proxy that reaches the rig's own Services and nothing else. */
export async function startServiceProxy(kube: KubeClient): Promise<string> {
  const server = createServer((_request, response) => response.writeHead(405).end());
  server.on("connect", async (request, client, head) => {
    const refuse = (status: string) => client.end(`HTTP/1.1 ${status}\r\n\r\n`);
    client.on("error", () => client.destroy());
    const [, name, namespace, port] =
      /^([\w-]+)\.([\w-]+)\.svc(?:\.cluster\.local\.?)?:(\d+)$/.exec(request.url ?? "") ?? [];
    if (!name) return refuse("403 Forbidden");
    const target = await resolveService(kube, namespace, name, port).catch(() => undefined);
    if (!target) return refuse("503 Service Unavailable");
    const pod = connect({ ...target, noDelay: true });
    const onFailure = () => refuse("502 Bad Gateway");
    pod.once("error", onFailure).once("connect", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      pod.off("error", onFailure).write(head);
      splice(client, pod);
    });
  });
  return `http://${LOOPBACK}:${await listen(server)}`;
}
