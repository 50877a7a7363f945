import type { Entry, Unreadable } from "../../backends/backend";
import { hasCode } from "../../model/errors";
import type { Id } from "../../model/ids";
import type { ResourceRecord, VaultEntry } from "../../model/records";
import { kinds } from "../../resources";
import type { Site } from "../context";
import type { Scan } from "./collection";

export interface ClusterRecords {
  readonly resources: Scan<ResourceRecord>;
  /** `undefined` if the caller may not read it. */
  readonly vault: Scan<VaultEntry> | undefined;
  /** Of every kind: also runtimes, their history, usage and output. */
  readonly unreadable: readonly Unreadable[];
}

function unlessForbidden(error: unknown): undefined {
  if (!hasCode(error, "kubernetes.forbidden")) throw error;
}

export async function resourcesOf({ tables }: Site, { key }: Id<"cluster">): Promise<Entry<ResourceRecord>[]> {
  return (await tables.resources().scanKinds(key, kinds)).entries;
}

/** Reads all the records of a cluster, and finds those that cannot be used. */
export async function recordsOf({ tables }: Site, { key }: Id<"cluster">): Promise<ClusterRecords> {
  const scans = await Promise.all([
    tables.resources().scanKinds(key, kinds),
    tables.vault.scanKinds(key, kinds).catch(unlessForbidden),
    tables.runtimes.scanKinds(key, ["runtime", "history"]),
    tables.usage.scanKinds(key, ["usage"]),
    tables.outputs.scanKinds(key, ["output"]),
  ]);
  return { resources: scans[0], vault: scans[1], unreadable: scans.flatMap((scan) => scan?.unreadable ?? []) };
}
