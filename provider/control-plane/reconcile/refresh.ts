import { clusterOf, formatId, type Id } from "../../model/ids";
import type { Leftovers, Report } from "../../model/reports";
import type { Settings } from "../../model/settings";
import type { Kind } from "../../model/types.generated";
import { type ClusterContext, openContext, openSnapshot } from "../context";
import { writeCount } from "../records/write-count";
import { inspect } from "./report";

/** Up to this many resources are cheaper to read one by one than with lists of the whole cluster. */
const FEW = 4;
const MAX_AGE_MS = 60_000;

/** One pass over the resources of a cluster, such as a `pulumi refresh`. */
interface Pass {
  readonly seen: Set<string>;
  readonly writes: number;
  readonly until: number;
  snapshot?: Promise<ClusterContext>;
}

const passes = new WeakMap<Settings, Map<string, Pass>>();

/** A pass ends when this process writes anything, when a resource is read a second time, and when it is old. */
function passFor(id: Id, settings: Settings): Pass {
  const byCluster = passes.get(settings) ?? new Map<string, Pass>();
  passes.set(settings, byCluster);
  const [cluster, resource] = [formatId(clusterOf(id)), formatId(id)];
  let pass = byCluster.get(cluster);
  if (!pass || pass.writes !== writeCount() || pass.seen.has(resource) || performance.now() > pass.until) {
    pass = { seen: new Set(), writes: writeCount(), until: performance.now() + MAX_AGE_MS };
    byCluster.set(cluster, pass);
  }
  pass.seen.add(resource);
  return pass;
}

/**
 * `inspect`, for a caller such as Pulumi that reads many resources and cannot say so beforehand. After the first few,
 * the rest of a pass share one snapshot. That is never older than the pass, nor than any write of this process.
 */
export async function refresh(id: Id<Kind>, settings: Settings): Promise<Report | Leftovers | undefined> {
  const pass = passFor(id, settings);
  if (id.location.type === "eks" && pass.seen.size > FEW) {
    pass.snapshot ??= openSnapshot(clusterOf(id), settings);
    const found = await inspect(await pass.snapshot, id);
    // A snapshot's lists are made at different moments, so a deployment under way could pass for drift or a loss.
    const isSettled = found && "record" in found && found.outputs.drift.length === 0;
    if (isSettled && pass.writes === writeCount()) return found;
  }
  return inspect(await openContext(id.location, settings), id);
}
