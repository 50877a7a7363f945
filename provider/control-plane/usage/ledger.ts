import { retryOnConflict } from "../../io/waiting";
import type { Address } from "../../model/ids";
import { FORMAT, type Stored } from "../../model/records";
import type { RuntimeRecord } from "../../model/runtimes/record";
import { type UsageEntry, usageEntry } from "../../model/runtimes/usage";
import type { Collection } from "../records/collection";

const USAGE_KEPT_DAYS = 400;
const DAY_MS = 24 * 3_600_000;

/** A ConfigMap holds 1 MiB, and each addition rewrites the page. */
const PAGE_BYTES = 128 * 1024;

/** The runtimes that ended on one UTC day, which is its `group`. A busy day has several pages. */
export interface UsagePage extends Stored {
  readonly entries: readonly UsageEntry[];
}

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

function freeKey(day: string, pages: readonly { readonly address: Address }[]): string {
  let index = 0;
  while (pages.some(({ address }) => address.key === `${day}-${index}`)) index++;
  return `${day}-${index}`;
}

/** Adds a runtime that has stopped to the ledger, which outlasts the history. It can be repeated. */
export async function recordUsage(
  store: { readonly usage: Collection<UsagePage> },
  cluster: string,
  runtime: RuntimeRecord,
): Promise<void> {
  const endedAt = runtime.endedAt ?? Date.now();
  const entry = usageEntry(runtime, endedAt);
  if (entry.spans.length === 0) return;
  const day = dayOf(endedAt);
  const isNewDay = await retryOnConflict(async () => {
    const { entries: pages, unreadable } = await store.usage.scan({ cluster, kind: "usage", group: day });
    const isThis = (other: UsageEntry): boolean =>
      other.runtime === entry.runtime && other.spans[0]?.[0] === entry.spans[0]?.[0];
    if (pages.some(({ value }) => value.entries.some(isThis))) return false;
    const open = pages.find(({ value }) => JSON.stringify(value).length < PAGE_BYTES);
    const address = open?.address ?? { cluster, kind: "usage", key: freeKey(day, [...pages, ...unreadable]) };
    await store.usage.put(
      address,
      { format: FORMAT, group: day, entries: [...(open?.value.entries ?? []), entry] },
      open?.version,
    );
    return pages.length === 0;
  });
  if (!isNewDay) return;
  const oldest = dayOf(endedAt - USAGE_KEPT_DAYS * DAY_MS);
  for (const { address, value, version } of await store.usage.list({ cluster, kind: "usage" })) {
    if (value.group < oldest) await store.usage.delete(address, version);
  }
}
