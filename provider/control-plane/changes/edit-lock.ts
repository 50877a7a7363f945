import type { Entry } from "../../backends/backend";
import { conflict, waitUntil } from "../../io/waiting";
import { hasCode, SailError } from "../../model/errors";
import type { Id } from "../../model/ids";
import type { ResourceRecord } from "../../model/records";
import type { RuntimeRecord } from "../../model/runtimes/record";
import type { Kind } from "../../model/types.generated";
import { descriptions } from "../../resources";
import { label } from "../../resources/messages";
import type { ClusterContext } from "../context";
import { startLocalGateway } from "../reconcile/local-gateway";
import { runtimesUsing } from "../runtimes/active";

/** How long a mark counts, and so how long an editor that was killed can hold up new sessions. */
const MARK_MS = 60_000;
/** A runtime that is stopping is worth a short wait, since a job often ends just before the edit. */
const STOPPING_MS = 20_000;

export function howToStop({ kind }: Id<Kind>): string {
  return descriptions[kind].runtimes?.howToStop ?? "";
}

export function listRuntimes(runtimes: readonly RuntimeRecord[]): string {
  return runtimes.map(({ key, state }) => `${key} (${state})`).join(", ");
}

/** The runtimes that are still active once those on their way out have had a moment to go. */
export async function lastingRuntimes(context: ClusterContext, id: Id<Kind>): Promise<RuntimeRecord[]> {
  let active = await runtimesUsing(context.store, id);
  // After a reboot, the records of local runtimes are stale until the gateway has looked at them.
  const revived = active.length > 0 && (await startLocalGateway(context, id));
  const settings = { ...context.settings, waitMs: Math.min(context.settings.waitMs, STOPPING_MS) };
  try {
    await waitUntil(settings, howToStop(id), async () => {
      const mayEnd = (): boolean => active.length > 0 && (revived || active.every(({ state }) => state === "stopping"));
      if (mayEnd()) active = await runtimesUsing(context.store, id);
      return mayEnd() ? `runtimes to stop: ${listRuntimes(active)}` : undefined;
    });
  } catch (error) {
    if (!hasCode(error, "wait.timeout")) throw error;
  }
  return active;
}

/** Waits, for a bounded time, until a resource has no active runtime. `onPoll` runs before each look. */
export function awaitRuntimes(
  context: ClusterContext,
  id: Id<Kind>,
  what: string,
  onPoll?: () => Promise<void>,
): Promise<void> {
  const fix = `Nothing was taken from them. Run the command again once they have ended. ${howToStop(id)}`;
  return waitUntil(context.settings, fix, async () => {
    await onPoll?.();
    const active = await runtimesUsing(context.store, id);
    if (active.length === 0) return undefined;
    await startLocalGateway(context, id);
    return `the runtimes of ${what} to end: ${listRuntimes(active)}`;
  });
}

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
