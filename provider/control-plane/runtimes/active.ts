import type { Address } from "../../model/ids";
import { isActive, type RuntimeRecord } from "../../model/runtimes/record";
import type { RecordStore } from "../records/record-store";

/** The runtimes of a profile that have compute, or are still being cleaned up. */
export async function activeRuntimes(store: RecordStore, profile: Address): Promise<RuntimeRecord[]> {
  const entries = await store.runtimes.list({ cluster: profile.cluster, kind: "runtime", group: profile.key });
  return entries.map(({ value }) => value).filter(isActive);
}
