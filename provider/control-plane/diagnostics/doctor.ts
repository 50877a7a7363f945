import { isUnreadable } from "../../backends/documents";
import type { Settings } from "../../backends/settings";
import { requireValid } from "../../schema/check";
import { type Checkup, checkup, failed, ok, warning } from "../../model/doctor-checks";
import type { Id } from "../../model/ids";
import { descriptions } from "../../resources";
import type { ClusterSpec } from "../../model/types.generated";
import { recordsOf } from "../records/cluster-records";
import { currentOf } from "../reconcile/commit";
import { checkContext } from "../resources/operations";
import { notFound } from "../records/lookup";
import type { Site } from "../context";

/** The kinds of record that only reports read, and that `up` can do without. */
const ONLY_REPORTED = ["history", "usage", "output"];

async function examine(spec: ClusterSpec, settings: Settings, account?: string): Promise<Checkup[]> {
  const { eks, local = {}, teams, managementNodes, workspaceBucket, pipIndexUrl } = spec;
  if (!eks) return (await import("../../backends/local/doctor")).examineMachine(local, pipIndexUrl);
  const patient = { eks, teams, nodeGroup: managementNodes?.nodeGroup, workspaceBucket };
  return (await import("../../backends/eks/doctor")).examineEks(patient, settings, account);
}

/** Checks what a Cluster with these inputs would need. It changes nothing. */
export function examineInputs(given: object, settings: Settings): Promise<Checkup[]> {
  const inputs = requireValid(descriptions.cluster, { name: "doctor", ...given }, checkContext(settings));
  return examine(inputs as unknown as ClusterSpec, settings);
}

/** One checkup for each record that cannot be read, or one for all if there is none. */
async function examineRecords(site: Site, id: Id<"cluster">): Promise<Checkup[]> {
  const name = "Stored records";
  const reading = recordsOf(site, id);
  const whole = await checkup(name, async () =>
    ok((await reading).vault ? "all can be read" : "all can be read, but you may not check the cluster's Secrets"),
  );
  const unreadable = whole.status === "ok" ? (await reading).unreadable : [];
  const each = unreadable.map(({ address, error: { problem, fix } }) => ({
    name,
    ...(ONLY_REPORTED.includes(address.kind) ? warning : failed)(problem, fix),
  }));
  return each.length > 0 ? each : [whole];
}

async function examineNeeds(site: Site, id: Id<"cluster">): Promise<Checkup[]> {
  const spec = (await currentOf(site, id))?.inputs as ClusterSpec | undefined;
  if (!spec) throw notFound(id);
  const { location } = id;
  return location.type === "eks"
    ? examine(spec, site.settings, location.account)
    : examine({ ...spec, local: { ...spec.local, dir: location.dir } }, site.settings);
}

/** The same for a Cluster that exists, and its records. */
export async function examineCluster(site: Site, id: Id<"cluster">): Promise<Checkup[]> {
  const needs = examineNeeds(site, id).catch((error: unknown) => {
    if (!isUnreadable(error)) throw error;
    return [{ name: "Cluster", ...failed(`What it needs is not known. ${error.problem}`, error.fix) }];
  });
  return (await Promise.all([needs, examineRecords(site, id)])).flat();
}
