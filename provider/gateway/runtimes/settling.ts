// A run or a notebook is asked for by a record, and its caller may be gone by the time that it starts. So where a
// session would be refused and try again, it waits for an edit to finish, and starts on what that leaves.
import { readWorkload } from "../../control-plane/runtimes/launch";
import { PASSING_REFUSALS, profileGone, refusalOf } from "../../model/runtimes/stop-reasons";
import { quote } from "../../model/errors";
import { parseId } from "../../model/ids";
import type { WorkloadRecord } from "../../model/runtimes/overrides";
import { activeMark, nameOf, type ResourceRecord } from "../../model/records";
import type { StopReason, RuntimeRecord } from "../../model/runtimes/record";
import { type Context, readProfile } from "../context";

export type Settled =
  | { readonly record: WorkloadRecord; readonly profile: ResourceRecord<"profile">; readonly obstacle?: undefined }
  | { readonly obstacle: StopReason; readonly isPassing: boolean };

const UNSETTLED = "workload.unsettled";

function obstacleIn(record: WorkloadRecord, runtime: RuntimeRecord): StopReason | undefined {
  const { kind, deleting, pending, spec } = record;
  const name = `The ${kind} ${quote(nameOf(record))}`;
  if (deleting) {
    return { code: `${kind}.deleting`, problem: `${name} is being deleted.`, fix: "`pulumi up --refresh` keeps it." };
  }
  if (pending || activeMark(record, Date.now())) {
    return { code: UNSETTLED, problem: `${name} has an unfinished change.`, fix: "Run `pulumi up` in its stack." };
  }
  if (parseId(spec.profileId, "profile").key === runtime.group) return undefined;
  return { code: `${kind}.changed`, problem: `${name} has just been moved to another profile.`, fix: "Try again." };
}

/** Reads the records of a runtime that has a runner, after its own was written, and says what stands in its way. */
export async function settle(context: Context, runtime: RuntimeRecord): Promise<Settled> {
  const [record, profile] = await Promise.all([
    readWorkload(context.store, context.cluster, runtime),
    readProfile(context, runtime.group),
  ]);
  const { kind } = runtime.workload;
  const gone = { code: `${kind}.not_found`, problem: `The ${kind} was deleted.`, fix: "" };
  if (!record || !profile) return { obstacle: record ? profileGone : gone, isPassing: false };
  // Once it has been let in, an editor or a deletion waits for it.
  const isLetIn = runtime.steps.length > 1;
  const obstacle =
    (isLetIn ? undefined : refusalOf(profile, undefined, Date.now())) ??
    obstacleIn(isLetIn ? { ...record, deleting: undefined } : record, runtime);
  if (!obstacle) return { record, profile };
  return { obstacle, isPassing: [UNSETTLED, ...PASSING_REFUSALS].includes(obstacle.code) };
}
