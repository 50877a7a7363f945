import type { Settings } from "../backends/settings";
import { requireValid } from "../model/check";
import type { Checkup } from "../model/checkups";
import type { Id } from "../model/ids";
import { descriptions } from "../model/resources";
import type { ClusterSpec } from "../model/types.generated";
import { currentOf } from "./commit";
import { checkContext } from "./operations";
import { notFound } from "./scenes";
import type { Site } from "./site";

async function examine(spec: ClusterSpec, settings: Settings, account?: string): Promise<Checkup[]> {
  const { eks, local = {}, teams, managementNodes, workspaceBucket, pipIndexUrl } = spec;
  if (!eks) return (await import("../backends/local/doctor")).examineMachine(local, pipIndexUrl);
  const patient = { eks, teams, nodeGroup: managementNodes?.nodeGroup, workspaceBucket };
  return (await import("../backends/eks/doctor")).examineEks(patient, settings, account);
}

/** Checks what a Cluster with these inputs would need. It changes nothing. */
export function examineInputs(given: object, settings: Settings): Promise<Checkup[]> {
  const inputs = requireValid(descriptions.cluster, { name: "doctor", ...given }, checkContext(settings));
  return examine(inputs as unknown as ClusterSpec, settings);
}

/** The same for a Cluster that exists. */
export async function examineCluster(site: Site, id: Id<"cluster">): Promise<Checkup[]> {
  const spec = (await currentOf(site, id))?.inputs as ClusterSpec | undefined;
  if (!spec) throw notFound(id);
  const { location } = id;
  return location.type === "eks"
    ? examine(spec, site.settings, location.account)
    : examine({ ...spec, local: { ...spec.local, dir: location.dir } }, site.settings);
}
