import { clusterOf, type Id } from "../../model/ids";
import { survey } from "./reconcile";
import { clusterScene } from "../records/lookup";
import type { Site } from "../context";

/**
 * Starts the gateway of the local cluster that holds `id`, if it is not running, and reports that. Returns whether it had to.
 * One that runs is left alone, whatever its version. On EKS, Kubernetes does this.
 */
export async function reviveGateway(site: Site, id: Id): Promise<boolean> {
  if (id.location.type !== "local") return false;
  const entry = await site.tables.resources<"cluster">().get(clusterOf(id));
  if (!entry || entry.value.deleting) return false;
  const scene = clusterScene({ id: clusterOf(id), cluster: entry.value });
  const findings = await survey(site, scene.id, await site.backend.desired(scene));
  const missing = findings.filter(({ drift }) => drift.status === "missing");
  for (const { object } of missing) await site.backend.apply(scene.id, object, undefined);
  if (missing.some(({ object }) => object.kind !== "folder"))
    site.settings.progress("The gateway was not running, and has been started.");
  return missing.length > 0;
}
