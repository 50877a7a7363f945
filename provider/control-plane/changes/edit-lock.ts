import type { Entry } from "../../backends/backend";
import { conflict } from "../../io/waiting";
import { SailError } from "../../model/errors";
import type { Id } from "../../model/ids";
import type { ResourceRecord } from "../../model/records";
import type { Kind } from "../../model/types.generated";
import { descriptions } from "../../resources";
import { label } from "../../resources/messages";
import type { ClusterContext } from "../context";
import { awaitRuntimes, howToStop, lastingRuntimes, listRuntimes } from "../runtimes/waiting";

/** How long a mark counts, and so how long an editor that was killed can hold up new sessions. */
const MARK_MS = 60_000;

/**
 * Keeps runtimes from starting during an edit. The editor writes its mark and then lists runtimes; a starter writes
 * its runtime and then rereads the profile. So at least one of them sees the other, and backs off.
 */
export class EditLock {
  private marked: Id<Kind> | undefined;

  constructor(
    private readonly context: ClusterContext,
    readonly markId: string,
  ) {}

  /** Returns the marked record. Writing over exactly that version proves that the mark was there throughout. */
  async acquire(
    id: Id<Kind>,
    before: ResourceRecord,
    drains: boolean,
    fields: readonly string[],
  ): Promise<Entry<ResourceRecord>> {
    if (!drains) await this.refuseIfActive(id, before, fields);
    let entry = await this.mark(id, before, drains);
    const remainingMs = (): number => (entry.value.mark?.expiresAt ?? 0) - Date.now();
    if (drains) {
      await awaitRuntimes(this.context, id, label(before), async () => {
        if (remainingMs() < MARK_MS * 0.75) entry = await this.mark(id, before, drains);
      });
    } else {
      await this.refuseIfActive(id, before, fields);
    }
    if (remainingMs() < MARK_MS / 4) throw conflict(label(before));
    return entry;
  }

  async release(): Promise<void> {
    if (!this.marked) return;
    await this.context.store
      .resources()
      .mutate(this.marked, (current) =>
        current?.mark?.id === this.markId ? { ...current, mark: undefined } : undefined,
      );
  }

  private async mark(id: Id<Kind>, before: ResourceRecord, drains: boolean): Promise<Entry<ResourceRecord>> {
    const mark = { id: this.markId, purpose: drains ? "drain" : "edit", expiresAt: Date.now() + MARK_MS } as const;
    const isUnchanged = (current?: ResourceRecord): current is ResourceRecord =>
      current?.revision === before.revision && current.deleting === before.deleting;
    this.marked = id;
    const entry = await this.context.store
      .resources()
      .mutate(id, (current) => (isUnchanged(current) ? { ...current, mark } : undefined));
    if (!entry || !isUnchanged(entry.value)) throw conflict(label(before));
    return entry;
  }

  private async refuseIfActive(id: Id<Kind>, record: ResourceRecord, fields: readonly string[]): Promise<void> {
    const active = await lastingRuntimes(this.context, id);
    if (active.length === 0) return;
    const { subject, inputs } = descriptions[record.kind];
    throw new SailError(`${subject}.active`, {
      field: fields[0],
      problem: `${label(record)} has active runtimes, so ${fields.join(", ")} cannot change: ${listRuntimes(active)}.`,
      fix: `Stop them first${"whenActive" in inputs.fields ? ', or set whenActive to "drain" to wait for them' : ""}. ${howToStop(id)}`,
    });
  }
}
