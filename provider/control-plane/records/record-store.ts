import type { DocumentStores } from "../../backends/backend";
import { keysWhere } from "../../schema/description";
import { withDefaults } from "../../schema/defaults";
import { omit } from "../../model/json";
import { outputShape, resourceShape, runtimeShape, usageShape, secretRecordShape } from "./shapes";
import type { ResourceRecord, Stored, SecretRecord } from "../../model/records";
import { descriptions } from "../../resources";
import type { RuntimeRecord } from "../../model/runtimes/record";
import type { Kind } from "../../model/types.generated";
import { type OnLeftOut, Collection } from "./collection";
import type { UsagePage } from "../usage/ledger";

/** A record as this release would have written it, with the defaults of the inputs that are newer than it is. */
function withNewInputs<K extends Kind>(record: ResourceRecord<K>): ResourceRecord<K> {
  const { inputs } = descriptions[record.kind];
  const unrecorded = ["adopt", ...keysWhere(inputs.fields, (field) => field.sealed)];
  return { ...record, spec: omit(withDefaults(inputs, record.spec) as object, unrecorded) as typeof record.spec };
}

/** All that is stored at one location. */
export class RecordStore {
  readonly secretStore: Collection<SecretRecord>;
  /** Their addresses have the kind `runtime`. */
  readonly runtimes: Collection<RuntimeRecord>;

  readonly usage: Collection<UsagePage>;
  /** The last output of runs on EKS. Only the backend knows what is in them. */
  readonly outputs: Collection<Stored>;

  constructor(
    private readonly stores: DocumentStores,
    private readonly onLeftOut?: OnLeftOut,
  ) {
    this.secretStore = new Collection(stores.secretStore, secretRecordShape, onLeftOut);
    this.usage = new Collection(stores.records, usageShape, onLeftOut);
    this.outputs = new Collection(stores.records, outputShape, onLeftOut);
    this.runtimes = new Collection(stores.records, runtimeShape, onLeftOut);
  }

  resources<K extends Kind = Kind>(): Collection<ResourceRecord<K>> {
    return new Collection<ResourceRecord<K>>(this.stores.records, resourceShape, this.onLeftOut, withNewInputs);
  }
}
