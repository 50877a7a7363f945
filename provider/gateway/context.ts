import type { Launcher } from "../backends/launcher";
import type { RecordStore } from "../control-plane/records/record-store";
import type { Id } from "../model/ids";
import type { ResourceRecord } from "../model/records";

/** What every part of the gateway works with. */
export interface Context {
  readonly cluster: Id<"cluster">;
  readonly store: RecordStore;
  readonly launcher: Launcher;
  /** Where each notebook gets a port of its own, if there is no tunnel to reach it through. */
  readonly notebookHost?: string;
}

export async function readProfile(
  { cluster, store }: Context,
  key: string,
): Promise<ResourceRecord<"profile"> | undefined> {
  return (await store.resources<"profile">().get({ cluster: cluster.key, kind: "profile", key }))?.value;
}
