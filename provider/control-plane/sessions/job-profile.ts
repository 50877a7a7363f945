import { grantsOf } from "../../model/aws/grants";
import { clusterOf, formatId, type Id, sibling } from "../../model/ids";
import { type JobProfileSummary, summarizeProfile } from "../../model/job-outputs/format";
import type { Resource } from "../../model/records";
import { notFound } from "../../resources/messages";
import type { ClusterContext } from "../context";
import { requireResource } from "../records/lookup";

/** What a job needs to know of a profile, from the records alone. It reads no secret. */
export async function getJobProfile(context: ClusterContext, id: Id<"profile">): Promise<JobProfileSummary> {
  const record = (await context.store.resources<"profile">().get(id))?.value;
  if (!record) throw notFound(id);
  const profile = (await requireResource(context, id, record)) as Resource<"profile">;
  const granted = grantsOf(profile).map(({ target, access }) => ({
    id: formatId(sibling(id, "target", target.key)),
    name: target.spec.name,
    uri: target.spec.uri,
    access: [...access],
  }));
  return summarizeProfile(formatId(id), { ...record.spec, clusterId: formatId(clusterOf(id)) }, granted);
}
