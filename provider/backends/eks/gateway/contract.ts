/** What the gateway's Deployment, the process inside it and its clients agree on. */

/** The name of its Deployment, service account and Spark Connect Service. */
export const GATEWAY = "gateway";
export const GATEWAY_PORT = 15002;
const [LABEL, VALUE] = ["app.kubernetes.io/name", "pulumi-sail-gateway"];
export const GATEWAY_LABELS = { [LABEL]: VALUE };
export const GATEWAY_SELECTOR = { labelSelector: `${LABEL}=${VALUE}` };

/** A Service of its own, so that no load balancer ever exposes the tunnel's plaintext. */
export const TUNNEL_SERVICE = "gateway-tunnel";
/** One of the few ports on which common EKS setups let the API server reach pods, because webhooks use it. */
export const TUNNEL_PORT = 8443;
/** How the API server's proxy, and RBAC with it, names that port. */
export const TUNNEL_TARGET = `${TUNNEL_SERVICE}:${TUNNEL_PORT}`;

export const GATEWAY_ENV = {
  host: "PULUMI_SAIL_HOST",
  accountDir: "PULUMI_SAIL_ACCOUNT_DIR",
  tlsDir: "PULUMI_SAIL_TLS_DIR",
} as const;
