import type { UsagePeriod } from "../../control-plane";
import { openCluster } from "../cluster";
import type { CommonFlags } from "../flags";
import { note, printJson, printTable } from "../output";

export type UsageFlags = CommonFlags & UsagePeriod;

export async function usage(flags: UsageFlags): Promise<void> {
  const { plane, clusterId } = await openCluster(flags);
  const report = await plane.getUsage(clusterId, { since: flags.since, until: flags.until });
  if (flags.json) return printJson(report);
  const sum = (key: "runtimes" | "vcpuHours" | "gibHours"): number =>
    report.usage.reduce((total, row) => total + row[key], 0);
  const total = {
    type: "total",
    name: undefined,
    profile: "",
    runtimes: sum("runtimes"),
    vcpuHours: sum("vcpuHours"),
    gibHours: sum("gibHours"),
  };
  const rows = [...report.usage, ...(report.usage.length > 1 ? [total] : [])].map((row) => ({
    WORKLOAD: row.name === undefined ? row.type.replace("session", "sessions") : `${row.type} ${row.name}`,
    PROFILE: row.profile,
    RUNTIMES: String(row.runtimes),
    "VCPU-HOURS": row.vcpuHours.toFixed(3),
    "GIB-HOURS": row.gibHours.toFixed(3),
  }));
  note(`From ${report.since} to ${report.until}`);
  printTable(rows, "Nothing ran.");
}
