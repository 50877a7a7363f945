import { ownerInWords } from "../resources/messages";
import { listIn } from "../control-plane/resources/listing";
import { remove } from "../control-plane/changes/remove";
import type { WorkloadConfigSummary } from "../control-plane/resources/methods.generated";
import { label } from "../resources/messages";
import { SailError } from "../model/errors";
import { note, printJson, printTable } from "./output";
import { type CommonFlags, findNamed, openPlace } from "./place";

function sizeOf({ driver, worker }: WorkloadConfigSummary): string {
  return `${driver.instanceType}${worker ? ` + up to ${worker.maxNodes} x ${worker.instanceType}` : ""}`;
}

export async function list(flags: CommonFlags): Promise<void> {
  const { context, cluster } = await openPlace(flags);
  const all = (await listIn(context, cluster, "profile")) as WorkloadConfigSummary[];
  if (flags.json) return printJson(all);
  const rows = all.map((profile) => ({
    NAME: profile.name,
    "CLUSTER READY": profile.readiness.ready ? "yes" : "no",
    MODE: profile.executionMode,
    SIZE: sizeOf(profile),
    "USED BY": profile.usedBy.map(({ type, name }) => `${type.toLowerCase()} ${name}`).join(", ") || "-",
  }));
  printTable(rows, "There are no profiles to list.");
  for (const reason of new Set(all.map(({ readiness }) => readiness.reason))) if (reason) note(`Not ready: ${reason}`);
}

/** For a profile that was saved inline, which no `pulumi destroy` removes. */
export async function deleteProfile(name: string, flags: CommonFlags): Promise<void> {
  const place = await openPlace(flags);
  const id = await findNamed(place, "profile", name);
  const record = (await place.context.store.resources().get(id))?.value;
  if (record?.owner) {
    const problem = `${label(record)} belongs to ${ownerInWords(record)}.`;
    throw new SailError("workload_config.claimed", { problem, fix: "Remove it from that program." });
  }
  await remove(place.context, id, record?.claim);
  if (flags.json) printJson({ deleted: name });
  else console.log("The profile is deleted.");
}
