import { retry } from "../../io/waiting";
import { hasCode, SailError } from "../../model/errors";
import { clusterOf, type Id } from "../../model/ids";
import { activeMark, isKind, type ResourceRecord } from "../../model/records";
import { isServing } from "../../model/runtimes/record";
import { errorOf, PASSING_REFUSALS, profileFull, refusalOf } from "../../model/runtimes/stop-reasons";
import { label, notFound } from "../../resources/messages";
import type { ClusterContext } from "../context";
import { clusterResource, requireResource } from "../records/lookup";
import { activeRuntimes } from "./active";
import { requireCluster } from "./watch";

/** Long enough for an editor's mark to expire. */
export const EDIT_BACKOFF = { attempts: 60, firstMs: 200, maxMs: 2000 };
const UNSETTLED = "workload.unsettled";

export interface Startable<K extends "job" | "notebook"> {
  readonly record: ResourceRecord<K>;
  readonly profile: ResourceRecord<"profile">;
}

async function lookOnce<K extends "job" | "notebook">(context: ClusterContext, id: Id<K>): Promise<Startable<K>> {
  const record = (await context.store.resources<K>().get(id))?.value;
  if (!record) throw notFound(id);
  const stored = record as ResourceRecord;
  if (record.deleting)
    throw new SailError(`${id.kind}.deleting`, {
      problem: `${label(stored)} is being deleted.`,
      fix: "`pulumi up --refresh` keeps it.",
    });
  if (record.pending || activeMark(record, Date.now())) {
    throw new SailError(UNSETTLED, {
      problem: `A change to ${label(stored)} has not finished.`,
      fix: "Run `pulumi up` in its stack.",
    });
  }
  const resource = await requireResource(context, id, stored);
  const profile: ResourceRecord<"profile"> | undefined = resource.referenced.find((other) => isKind(other, "profile"));
  if (!profile)
    throw new SailError("workload_config.not_found", {
      problem: `The profile of ${label(stored)} is missing.`,
      fix: "`pulumi up --refresh` brings it back.",
    });
  const [active, { reason }] = await Promise.all([
    activeRuntimes(context.store, { ...id, kind: "profile", key: profile.key }),
    context.backend.readiness(clusterResource(resource)),
  ]);
  const isFull = active.filter(isServing).length >= profile.spec.maxRuntimes;
  const refusal = refusalOf(profile, undefined, Date.now()) ?? (isFull ? profileFull(profile) : undefined);
  if (refusal) throw errorOf(refusal);
  if (reason) throw new SailError("cluster.not_ready", { problem: "The cluster is not ready.", fix: reason });
  return { record, profile };
}

/**
 * Reads a job or notebook with its profile, and refuses at once what could not start. An edit that is under way is
 * waited for. The gateway checks again once the runtime is written, which is what closes the race with an editor.
 */
export async function startable<K extends "job" | "notebook">(
  context: ClusterContext,
  id: Id<K>,
): Promise<Startable<K>> {
  await requireCluster(context, clusterOf(id));
  let told = false;
  const isPassing = (error: unknown): boolean => {
    const passes = hasCode(error, UNSETTLED, ...PASSING_REFUSALS);
    if (passes && !told) context.settings.progress("Waiting for an edit to finish");
    told ||= passes;
    return passes;
  };
  return retry(EDIT_BACKOFF, isPassing, () => lookOnce(context, id));
}
