import type { Entry, Query, Store } from "../backends/backend";
import { retryOnConflict } from "../backends/waiting";
import { SailError } from "../model/errors";
import type { Address } from "../model/ids";
import { plain } from "../model/json";
import { FORMAT, type Stored } from "../model/records";

/** A typed view of a store, which refuses documents of a later format. */
export class Table<T extends Stored> {
  constructor(private readonly store: Store) {}

  async get(address: Address): Promise<Entry<T> | undefined> {
    const entry = await this.store.get(address);
    return entry && this.checked(entry);
  }

  async list(query: Query): Promise<Entry<T>[]> {
    return (await this.store.list(query)).map((entry) => this.checked(entry));
  }

  async put(address: Address, draft: T, version: string | undefined): Promise<Entry<T>> {
    const value = plain(draft);
    return { address, value, version: await this.store.put(address, value, version) };
  }

  delete(address: Address, version?: string): Promise<void> {
    return this.store.delete(address, version);
  }

  /**
   * Applies `change` to the latest version, again if another writer comes between. If it returns `undefined`,
   * nothing is written. Returns what is stored afterwards.
   */
  mutate(address: Address, change: (current: T | undefined) => T | undefined): Promise<Entry<T> | undefined> {
    return retryOnConflict(async () => {
      const entry = await this.get(address);
      const next = change(entry?.value);
      return next ? this.put(address, next, entry?.version) : entry;
    });
  }

  private checked(entry: Entry): Entry<T> {
    const { format } = entry.value as Stored;
    if (format <= FORMAT) return entry as Entry<T>;
    throw new SailError("record.newer_format", {
      problem: `The ${entry.address.kind} ${entry.address.key} is stored in format ${format}, and this release knows ${FORMAT}.`,
      fix: "Upgrade pulumi-sail.",
    });
  }
}
