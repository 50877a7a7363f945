import type { Address } from "../model/ids";
import { member } from "../model/json";
import { isActive, type RuntimeRecord } from "../model/runtimes";
import { activeRuntimes } from "./runtimes";
import type { Tables } from "./tables";

const RUNNABLE = ["profile", "job", "notebook"];

/** Whether a runtime runs on this profile, or for this job or notebook. */
export function isRuntimeOf({ kind, key }: Pick<Address, "kind" | "key">, { group, workload }: RuntimeRecord): boolean {
  return kind === "profile" ? group === key : workload.kind === kind && member(workload, "key") === key;
}

/** The active runtimes of a resource. Most kinds have none. */
export async function runtimesUsing(tables: Tables, address: Address): Promise<RuntimeRecord[]> {
  if (!RUNNABLE.includes(address.kind)) return [];
  if (address.kind === "profile") return activeRuntimes(tables, address);
  const entries = await tables.runtimes.list({ cluster: address.cluster, kind: "runtime" });
  return entries.map(({ value }) => value).filter((runtime) => isActive(runtime) && isRuntimeOf(address, runtime));
}
