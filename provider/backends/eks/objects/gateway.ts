import type { Id } from "../../../model/ids";
import type { ObjectRef, WantedObject } from "../../../model/objects";
import type { Endpoint, Resource } from "../../../model/records";
import type { ClusterSpec, GatewaySpec } from "../../../model/types.generated";
import type { GatewayBundle } from "../../../io/gateway-bundle";
import { baseName, GATEWAY, GATEWAY_LABELS, GATEWAY_PORT, LABELS, TUNNEL_PORT, TUNNEL_SERVICE } from "../names";
import { bundleObject } from "./gateway-bundle";
import { gatewayPodTemplate } from "./gateway-pod";
import { manifest } from "./manifest";

/**
 * An internal network load balancer that passes TCP through, so TLS ends at the gateway. Kubernetes' own controller
 * reads `internal`, and the AWS Load Balancer Controller reads `scheme`.
 */
const LOAD_BALANCER = {
  "service.beta.kubernetes.io/aws-load-balancer-type": "nlb",
  "service.beta.kubernetes.io/aws-load-balancer-internal": "true",
  "service.beta.kubernetes.io/aws-load-balancer-scheme": "internal",
  "service.beta.kubernetes.io/aws-load-balancer-nlb-target-type": "ip",
  // The one replica is in one zone, and clients are in all of them.
  "service.beta.kubernetes.io/aws-load-balancer-cross-zone-load-balancing-enabled": "true",
};

function refsOf({ key }: Id<"cluster">) {
  const namespace = baseName(key);
  return {
    service: { kind: "Service", name: GATEWAY, namespace },
    tunnel: { kind: "Service", name: TUNNEL_SERVICE, namespace },
    deployment: { kind: "Deployment", name: GATEWAY, namespace },
    network: { kind: "NetworkPolicy", name: GATEWAY, namespace },
  };
}

/** In the order of removal. The code's ConfigMaps, whose names depend on the release, go with the namespace. */
export function gatewayRefs(id: Id<"cluster">): ObjectRef[] {
  return Object.values(refsOf(id));
}

export function gatewayEndpoint(clusterKey: string, { gateway }: Pick<ClusterSpec, "gateway">): Endpoint {
  const host = gateway?.hostname;
  return { host: host ?? `${GATEWAY}.${baseName(clusterKey)}.svc`, port: GATEWAY_PORT, useSsl: host !== undefined };
}

function serviceSpec(type: string, name: string, port: number): object {
  return { type, selector: GATEWAY_LABELS, ports: [{ name, port, targetPort: port, protocol: "TCP" }] };
}

function serviceAnnotations(gateway: GatewaySpec | undefined): Record<string, string> {
  return { ...(gateway?.hostname ? LOAD_BALANCER : {}), ...gateway?.serviceAnnotations };
}

function networkSpec(clusterKey: string): object {
  const tcp = (...ports: number[]) => ports.map((port) => ({ port, protocol: "TCP" }));
  return {
    podSelector: { matchLabels: GATEWAY_LABELS },
    policyTypes: ["Ingress", "Egress"],
    // Clients and the API server have addresses that no selector can name. Tokens guard both ports.
    ingress: [{ ports: tcp(GATEWAY_PORT, TUNNEL_PORT) }],
    // Engines and the API server. This leaves out the instance metadata service, and so the node's role.
    egress: [{ to: [{ namespaceSelector: { matchLabels: { [LABELS.cluster]: clusterKey } } }] }, { ports: tcp(443) }],
  };
}

/** The gateway of a cluster. Its service account and rights are among the cluster's access objects. */
export function gatewayObjects(resource: Resource<"cluster">, bundle: GatewayBundle): WantedObject[] {
  const { id } = resource;
  const { gateway } = resource.record.spec;
  const refs = refsOf(id);
  const deployment = {
    replicas: 1,
    // The old gateway ends before the new one starts, so one process keeps the runtimes. Clients retry across the gap.
    strategy: { type: "Recreate" },
    // An earlier revision could not run, since its code is pruned.
    revisionHistoryLimit: 0,
    selector: { matchLabels: GATEWAY_LABELS },
    template: gatewayPodTemplate(resource, bundle),
  };
  const service = serviceSpec(gateway?.hostname ? "LoadBalancer" : "ClusterIP", "spark-connect", GATEWAY_PORT);
  return [
    bundleObject(id, bundle),
    manifest(id, refs.network, { spec: networkSpec(id.key) }),
    manifest(id, refs.deployment, { spec: deployment }),
    manifest(id, refs.tunnel, { spec: serviceSpec("ClusterIP", "tunnel", TUNNEL_PORT) }),
    manifest(id, refs.service, { spec: service }, { annotations: serviceAnnotations(gateway) }),
  ];
}
