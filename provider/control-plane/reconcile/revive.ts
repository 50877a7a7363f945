import { clusterOf, type Id } from "../../model/ids";
import { findDrift } from "./reconcile";
import { clusterResource } from "../records/lookup";
import type { ClusterContext } from "../context";

/**
 * Starts the gateway of the local cluster that holds `id`, if it is not running, and reports that. Returns whether it had to.
 * One that runs is left alone, whatever its version. On EKS, Kubernetes does this.
 */
export async function reviveGateway(context: ClusterContext, id: Id): Promise<boolean> {
  if (id.location.type !== "local") return false;
  const entry = await context.store.resources<"cluster">().get(clusterOf(id));
  if (!entry || entry.value.deleting) return false;
  const resource = clusterResource({ id: clusterOf(id), cluster: entry.value });
  const findings = await findDrift(context, resource.id, await context.backend.desired(resource));
  const missing = findings.filter(({ drift }) => drift.status === "missing");
  for (const { object } of missing) await context.backend.apply(resource.id, object, undefined);
  if (missing.some(({ object }) => object.kind !== "folder"))
    context.settings.progress("The gateway was not running, and has been started.");
  return missing.length > 0;
}
