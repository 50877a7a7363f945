import { randomUUID } from "node:crypto";
import { conflict, mapBounded, retryOnConflict } from "../../backends/waiting";
import { asSailError, hasCode, SailError } from "../../model/errors";
import { formatId, type Id, sibling } from "../../model/ids";
import type { Kind } from "../../model/types.generated";
import { AT_ONCE, heirsOf } from "./admission";
import { commit, type Committed, type Current, type Intent } from "./commit";
import { EditLock } from "./edit-lock";
import { awaitDepartures, converge, survey } from "./reconcile";
import { type Report, reportOf } from "../resources/report";
import { label } from "../records/lookup";
import type { Site } from "../context";
import { settleVault, withdrawSealed } from "../records/secret-store";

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
  site: Site,
  { id, intent }: Plan,
  { record, sealed }: Committed,
  markId: string,
): Promise<Report> {
  const vault = await settleVault(site.tables, id, record, sealed);
  const scene = await converge(site, id);
  if (!scene) {
    await withdrawSealed(site.tables, id, undefined);
    throw conflict(label(record));
  }
  await mapBounded(await heirsOf(site, scene), AT_ONCE, ({ kind, key }) => converge(site, sibling(id, kind, key)));
  await site.tables.resources().mutate(id, (current) => {
    // A later writer's changes are still pending until that writer says otherwise.
    const isDone = current?.pending && current.revision === scene.record.revision;
    const isMarked = current?.mark?.id === markId;
    if (!current || (!isDone && !isMarked)) return undefined;
    return { ...current, pending: isDone ? undefined : current.pending, mark: isMarked ? undefined : current.mark };
  });
  await site.backend.finish?.(scene);
  const report = await reportOf(site, scene, { inputs: intent.inputs, vault, drift: [] });
  // Someone may have adopted it meanwhile. Their claim would let this writer delete it.
  return { ...report, record: { ...report.record, claim: intent.claim } };
}

/** Whether a create whose write failed has made anything all the same. What cannot be read may be there. */
async function hasLeftTraces(site: Site, { id, intent }: Plan): Promise<boolean> {
  try {
    const entry = await site.tables.resources().get(id);
    if (entry) return entry.value.claim === intent.claim;
    // Only a cluster makes something ahead of its record: the namespace or the folder that holds it.
    return id.kind === "cluster" && (await survey(site, id, [])).length > 0;
  } catch {
    return true;
  }
}

/** Writes a record, and then its objects and those of the records that follow it. */
export async function save(site: Site, makePlan: () => Promise<Plan>): Promise<Report> {
  const lock = new EditLock(site, randomUUID());
  let written: Plan | undefined;
  let creating: Plan | undefined;
  try {
    const [plan, committed] = await retryOnConflict(async () => {
      creating = undefined;
      const attempt = await makePlan();
      const { id, current, intent } = attempt;
      // A namespace that is on its way out will take the record that is in it.
      const isLeaving = id.kind === "cluster" && current?.entry.value.deleting === "removing";
      if (isLeaving && (await awaitDepartures(site, id))) throw conflict(label(current.entry.value));
      const onWriting = (): void => void (creating = current ? undefined : attempt);
      const result = await commit(site, id, current, intent, { lock, onWriting });
      written = attempt;
      await result.confirm?.().catch((error: unknown) => {
        if (hasCode(error, "record.conflict")) written = undefined;
        throw error;
      });
      return [attempt, result] as const;
    });
    return await finish(site, plan, committed, lock.markId);
  } catch (error) {
    // If this fails too, the mark expires by itself, and the first error is the one to tell.
    await lock.release().catch(() => undefined);
    if (!written && creating && (await hasLeftTraces(site, creating))) written = creating;
    throw written ? new UnfinishedError(asSailError(error), formatId(written.id), written.intent.claim) : error;
  }
}
