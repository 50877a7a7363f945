import { listIn } from "../control-plane/listing";
import type { WorkloadConfigSummary } from "../control-plane/results";
import { note, printJson, printTable } from "./output";
import { type CommonFlags, openPlace } from "./place";

function sizeOf({ driver, worker }: WorkloadConfigSummary): string {
  return `${driver.instanceType}${worker ? ` + up to ${worker.maxNodes} x ${worker.instanceType}` : ""}`;
}

export async function profiles(flags: CommonFlags): Promise<void> {
  const { site, cluster } = await openPlace(flags);
  const all = (await listIn(site, cluster, "profile")) as WorkloadConfigSummary[];
  if (flags.json) return printJson(all);
  const rows = all.map((profile) => ({
    NAME: profile.name,
    READY: profile.readiness.ready ? "yes" : "no",
    MODE: profile.executionMode,
    SIZE: sizeOf(profile),
    "USED BY": profile.usedBy.map(({ type, name }) => `${type.toLowerCase()} ${name}`).join(", ") || "-",
  }));
  printTable(rows, "The cluster has no profiles.");
  for (const reason of new Set(all.map(({ readiness }) => readiness.reason))) if (reason) note(`Not ready: ${reason}`);
}
