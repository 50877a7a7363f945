import type { Stores } from "../backends/backend";
import type { ResourceRecord, VaultEntry } from "../model/records";
import type { RuntimeRecord } from "../model/runtimes";
import type { Kind } from "../model/types.generated";
import { Table } from "./table";

/** All that is stored at one location. */
export class Tables {
  readonly vault: Table<VaultEntry>;
  /** Their addresses have the kind `runtime`. */
  readonly runtimes: Table<RuntimeRecord>;

  constructor(private readonly stores: Stores) {
    this.vault = new Table(stores.vault);
    this.runtimes = new Table(stores.records);
  }

  resources<K extends Kind = Kind>(): Table<ResourceRecord<K>> {
    return new Table(this.stores.records);
  }
}
