import type { Document, Entry, Query, DocumentStore, Unreadable } from "../../backends/backend";
import { checkDocument, requireReadable } from "../../backends/documents";
import { retryOnConflict } from "../../io/waiting";
import type { Address } from "../../model/ids";
import { plain } from "../../model/json";
import type { Shape } from "./shapes";
import type { Stored } from "../../model/records";

export interface Scan<T> {
  readonly entries: Entry<T>[];
  readonly unreadable: Unreadable[];
}

export type OnLeftOut = (record: Unreadable) => void;

/** A typed view of a store. It never returns, and so never lets anyone rewrite, a damaged record or a later format. */
export class Collection<T extends Stored> {
  constructor(
    private readonly store: DocumentStore,
    private readonly shapeAt: (address: Address) => Shape,
    private readonly onLeftOut?: OnLeftOut,
    private readonly upgraded = (stored: T): T => stored,
  ) {}

  /** It throws for a record that is there and cannot be read. */
  async get(address: Address): Promise<Entry<T> | undefined> {
    const document = await this.store.get(address);
    return requireReadable(document && this.checked(document));
  }

  /** The records that can be read. The others are reported. Before acting on a record's absence, use `scan`. */
  async list(query: Query): Promise<Entry<T>[]> {
    const { entries, unreadable } = await this.scan(query);
    for (const record of unreadable) this.onLeftOut?.(record);
    return entries;
  }

  async scan(query: Query): Promise<Scan<T>> {
    const all = (await this.store.list(query)).map((found) => ("error" in found ? found : this.checked(found)));
    return { entries: all.filter((one) => "value" in one), unreadable: all.filter((one) => "error" in one) };
  }

  async scanKinds(cluster: string, kinds: readonly string[]): Promise<Scan<T>> {
    const scans = await Promise.all(kinds.map((kind) => this.scan({ cluster, kind })));
    return { entries: scans.flatMap((scan) => scan.entries), unreadable: scans.flatMap((scan) => scan.unreadable) };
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

  private checked(document: Document): Entry<T> | Unreadable {
    const found = checkDocument<T>(document, this.shapeAt(document.address));
    return "value" in found ? { ...found, value: this.upgraded(found.value) } : found;
  }
}
