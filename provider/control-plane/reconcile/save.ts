import { randomUUID } from "node:crypto";
import { conflict, mapBounded, retryOnConflict } from "../../io/waiting";
import { asSailError, hasCode, SailError } from "../../model/errors";
import { formatId, type Id, sibling } from "../../model/ids";
import type { Kind } from "../../model/types.generated";
import { AT_ONCE, heirsOf } from "./admission";
import { commit, type Committed, type Current, type Intent } from "./commit";
import { EditLock } from "./edit-lock";
import { awaitDepartures, reconcile, findDrift } from "./reconcile";
import { type Report, reportOf } from "../resources/report";
import { label } from "../records/lookup";
import type { ClusterContext } from "../context";
import { updateSecrets, withdrawSealed } from "../records/secret-store";

/** A failure after the record was, or may have been, written. Writing it again finishes the work. */
export class UnfinishedError extends SailError {
  constructor(
    cause: SailError,
    readonly id: string,
    readonly claim: string,
  ) {
    super(cause.code, cause.problems[0] ?? cause, ...cause.problems.slice(1));
  }
}

/** Which record to write, what it holds now and what it is to become. It is worked out afresh after a lost race. */
export interface Plan {
  readonly id: Id<Kind>;
  readonly current: Current | undefined;
  readonly intent: Intent;
}

async function finish(
  context: ClusterContext,
  { id, intent }: Plan,
  { record, sealed }: Committed,
  markId: string,
): Promise<Report> {
  const secretStore = await updateSecrets(context.store, id, record, sealed);
  const resource = await reconcile(context, id);
  if (!resource) {
    await withdrawSealed(context.store, id, undefined);
    throw conflict(label(record));
  }
  await mapBounded(await heirsOf(context, resource), AT_ONCE, ({ kind, key }) =>
    reconcile(context, sibling(id, kind, key)),
  );
  await context.store.resources().mutate(id, (current) => {
    // A later writer's changes are still pending until that writer says otherwise.
    const isDone = current?.pending && current.revision === resource.record.revision;
    const isMarked = current?.mark?.id === markId;
    if (!current || (!isDone && !isMarked)) return undefined;
    return { ...current, pending: isDone ? undefined : current.pending, mark: isMarked ? undefined : current.mark };
  });
  await context.backend.finish?.(resource);
  const report = await reportOf(context, resource, { inputs: intent.inputs, secretStore, drift: [] });
  // Someone may have adopted it meanwhile. Their claim would let this writer delete it.
  return { ...report, record: { ...report.record, claim: intent.claim } };
}

/** Whether a create whose write failed has made anything all the same. What cannot be read may be there. */
async function hasLeftTraces(context: ClusterContext, { id, intent }: Plan): Promise<boolean> {
  try {
    const entry = await context.store.resources().get(id);
    if (entry) return entry.value.claim === intent.claim;
    // Only a cluster makes something ahead of its record: the namespace or the folder that holds it.
    return id.kind === "cluster" && (await findDrift(context, id, [])).length > 0;
  } catch {
    return true;
  }
}

/** Writes a record, and then its objects and those of the records that follow it. */
export async function save(context: ClusterContext, makePlan: () => Promise<Plan>): Promise<Report> {
  const lock = new EditLock(context, randomUUID());
  let written: Plan | undefined;
  let creating: Plan | undefined;
  try {
    const [plan, committed] = await retryOnConflict(async () => {
      creating = undefined;
      const attempt = await makePlan();
      const { id, current, intent } = attempt;
      // A namespace that is on its way out will take the record that is in it.
      const isLeaving = id.kind === "cluster" && current?.entry.value.deleting === "removing";
      if (isLeaving && (await awaitDepartures(context, id))) throw conflict(label(current.entry.value));
      const onWriting = (): void => void (creating = current ? undefined : attempt);
      const result = await commit(context, id, current, intent, { lock, onWriting });
      written = attempt;
      await result.confirm?.().catch((error: unknown) => {
        if (hasCode(error, "record.conflict")) written = undefined;
        throw error;
      });
      return [attempt, result] as const;
    });
    return await finish(context, plan, committed, lock.markId);
  } catch (error) {
    // If this fails too, the mark expires by itself, and the first error is the one to tell.
    await lock.release().catch(() => undefined);
    if (!written && creating && (await hasLeftTraces(context, creating))) written = creating;
    throw written ? new UnfinishedError(asSailError(error), formatId(written.id), written.intent.claim) : error;
  }
}
