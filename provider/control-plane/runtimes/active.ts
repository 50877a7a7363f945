import type { Unreadable } from "../../backends/backend";
import { SailError } from "../../model/errors";
import type { Address } from "../../model/ids";
import { member } from "../../model/json";
import { isActive, type RuntimeRecord } from "../../model/runtimes/record";
import { descriptions, kinds } from "../../resources";
import type { RecordStore } from "../records/record-store";
import { historyAddress } from "./keys";

const RUNNABLE: string[] = kinds.filter((kind) => descriptions[kind].runtimes);
const WORKLOADS = RUNNABLE.filter((kind) => kind !== "profile");

/** A runtime's key starts with at least this much of the key of its profile, job or notebook. */
const STEM_LENGTH = 17;

/** Whether a runtime runs on this profile, or for this job or notebook. */
export function isRuntimeOf({ kind, key }: Pick<Address, "kind" | "key">, { group, workload }: RuntimeRecord): boolean {
  return kind === "profile" ? group === key : workload.kind === kind && member(workload, "key") === key;
}

function stemOf(key: string): string {
  return key
    .replace(/-[0-9a-f]+$/, "")
    .slice(0, STEM_LENGTH)
    .replace(/-+$/, "");
}

/** The keys that a resource's runtimes may be named after: its own, and for a profile those of what may run on it. */
async function namesFor(store: RecordStore, { cluster, kind, key }: Address): Promise<string[]> {
  if (kind !== "profile") return [key];
  const { entries, unreadable } = await store.resources().scanKinds(cluster, WORKLOADS);
  const users = entries.filter(({ value }) => value.references.some((one) => one.kind === kind && one.key === key));
  return [key, ...[...users, ...unreadable].map(({ address }) => address.key)];
}

/** The first of these runtimes that may be the resource's and still active. Often only its key is left to go by. */
async function suspectAmong(
  store: RecordStore,
  address: Address,
  runtimes: Unreadable[],
): Promise<Unreadable | undefined> {
  if (runtimes.length === 0) return undefined;
  const stems = (await namesFor(store, address)).map(stemOf);
  for (const runtime of runtimes) {
    const { cluster, key } = runtime.address;
    const mayBeOurs = runtime.group === address.key || stems.includes(stemOf(key));
    // One that has ended is in the history too, since the gateway leaves an unreadable record where it is.
    if (mayBeOurs && !(await store.runtimes.get(historyAddress(cluster, key)))) return runtime;
  }
  return undefined;
}

/** The active runtimes of a resource. Most kinds have none. It throws if an unreadable record may be of one. */
export async function runtimesUsing(store: RecordStore, address: Address): Promise<RuntimeRecord[]> {
  const { cluster, kind, key } = address;
  if (!RUNNABLE.includes(kind)) return [];
  const group = kind === "profile" ? key : undefined;
  const { entries, unreadable } = await store.runtimes.scan({ cluster, kind: "runtime", group });
  const suspect = await suspectAmong(store, address, unreadable);
  if (suspect) {
    const { code, problem, fix } = suspect.error;
    throw new SailError(code, { problem: `The ${kind} ${key} may have an active runtime. ${problem}`, fix });
  }
  return entries.map(({ value }) => value).filter((runtime) => isActive(runtime) && isRuntimeOf(address, runtime));
}
