import type { Stores } from "../../backends/backend";
import { keysWhere } from "../../schema/description";
import { withDefaults } from "../../schema/defaults";
import { omit } from "../../model/json";
import { outputShape, resourceShape, runtimeShape, usageShape, vaultShape } from "./shapes";
import type { ResourceRecord, Stored, VaultEntry } from "../../model/records";
import { descriptions } from "../../resources";
import type { RuntimeRecord } from "../../model/runtimes/record";
import type { Kind } from "../../model/types.generated";
import { type OnLeftOut, Table } from "./collection";
import type { UsagePage } from "../usage/ledger";

/** A record as this release would have written it, with the defaults of the inputs that are newer than it is. */
function withNewInputs<K extends Kind>(record: ResourceRecord<K>): ResourceRecord<K> {
  const { inputs } = descriptions[record.kind];
  const unrecorded = ["adopt", ...keysWhere(inputs.fields, (field) => field.sealed)];
  return { ...record, spec: omit(withDefaults(inputs, record.spec) as object, unrecorded) as typeof record.spec };
}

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
    return new Table<ResourceRecord<K>>(this.stores.records, resourceShape, this.onLeftOut, withNewInputs);
  }
}
