import type { Stores } from "../backends/backend";
import type { ResourceRecord, VaultEntry } from "../model/records";
import type { RuntimeRecord } from "../model/runtimes";
import type { Kind } from "../model/types.generated";
import { Table } from "./table";
import type { UsagePage } from "./usage-ledger";

/** All that is stored at one location. */
export class Tables {
  readonly vault: Table<VaultEntry>;
  /** Their addresses have the kind `runtime`. */
  readonly runtimes: Table<RuntimeRecord>;

  readonly usage: Table<UsagePage>;

  constructor(private readonly stores: Stores) {
    this.vault = new Table(stores.vault);
    this.usage = new Table(stores.records);
    this.runtimes = new Table(stores.records);
  }

  resources<K extends Kind = Kind>(): Table<ResourceRecord<K>> {
    return new Table(this.stores.records);
  }
}
