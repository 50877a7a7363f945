import type { Stores } from "../backends/backend";
import { outputShape, resourceShape, runtimeShape, usageShape, vaultShape } from "../model/record-shapes";
import type { ResourceRecord, Stored, VaultEntry } from "../model/records";
import type { RuntimeRecord } from "../model/runtimes";
import type { Kind } from "../model/types.generated";
import { type OnLeftOut, Table } from "./table";
import type { UsagePage } from "./usage-ledger";

/** All that is stored at one location. */
export class Tables {
  readonly vault: Table<VaultEntry>;
  /** Their addresses have the kind `runtime`. */
  readonly runtimes: Table<RuntimeRecord>;

  readonly usage: Table<UsagePage>;
  /** The last output of runs on EKS. Only the backend knows what is in them. */
  readonly outputs: Table<Stored>;

  constructor(
    private readonly stores: Stores,
    private readonly onLeftOut?: OnLeftOut,
  ) {
    this.vault = new Table(stores.vault, vaultShape, onLeftOut);
    this.usage = new Table(stores.records, usageShape, onLeftOut);
    this.outputs = new Table(stores.records, outputShape, onLeftOut);
    this.runtimes = new Table(stores.records, runtimeShape, onLeftOut);
  }

  resources<K extends Kind = Kind>(): Table<ResourceRecord<K>> {
    return new Table(this.stores.records, resourceShape, this.onLeftOut);
  }
}
