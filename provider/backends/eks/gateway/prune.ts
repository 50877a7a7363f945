import type { Id } from "../../../model/ids";
import type { GatewayBundle } from "../../../io/gateway-bundle";
import type { KubeClient } from "../kube/client";
import type { KubeObject } from "../kube/kinds";
import type { Pod } from "../kube/types";
import { GATEWAY_SELECTOR } from "../names";
import { BUNDLE_LABEL, bundleRef } from "../objects/gateway-bundle";

/** A kubelet reads an immutable ConfigMap once, so a pod that fails on damaged code does so even after its repair. */
async function replaceStalePods(kube: KubeClient, { metadata: code }: KubeObject): Promise<void> {
  for (const pod of await kube.list<Pod>("Pod", code.namespace, GATEWAY_SELECTOR)) {
    const { name, namespace, creationTimestamp = "" } = pod.metadata;
    const isFailing = pod.status?.containerStatuses?.some(
      ({ ready, state, lastState }) => !ready && (state?.terminated ?? lastState?.terminated),
    );
    if (isFailing && creationTimestamp <= (code.creationTimestamp ?? ""))
      await kube.delete({ kind: "Pod", name, namespace });
  }
}

/** Clears away the code of earlier releases. Call it once the Deployment names this release's. */
export async function pruneGateway(kube: KubeClient, id: Id<"cluster">, bundle: GatewayBundle): Promise<void> {
  const current = bundleRef(id, bundle);
  for (const code of await kube.list("ConfigMap", current.namespace, { labelSelector: BUNDLE_LABEL })) {
    if (code.metadata.name === current.name) await replaceStalePods(kube, code);
    else await kube.delete({ ...current, name: code.metadata.name });
  }
}
