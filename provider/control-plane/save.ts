import { randomUUID } from "node:crypto";
import { conflict, mapBounded, retryOnConflict } from "../backends/waiting";
import { asSailError, hasCode, SailError } from "../model/errors";
import { formatId, type Id, sibling } from "../model/ids";
import type { Kind } from "../model/types.generated";
import { AT_ONCE, heirsOf } from "./admission";
import { commit, type Committed, type Current, type Intent } from "./commit";
import { EditLock } from "./edit-lock";
import { converge } from "./reconcile";
import { type Report, reportOf } from "./report";
import { label } from "./scenes";
import type { Site } from "./site";
import { settleVault } from "./vault";

/** A failure after the record was written. The resource exists, and writing it again finishes the work. */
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
  { record, sealed, superseded }: Committed,
  markId: string,
): Promise<Report> {
  const vault = await settleVault(site.tables, id, record, { values: sealed, superseded });
  const scene = await converge(site, id);
  if (!scene) throw conflict(label(record));
  await mapBounded(await heirsOf(site, scene), AT_ONCE, ({ kind, key }) => converge(site, sibling(id, kind, key)));
  await site.tables.resources().mutate(id, (current) => {
    // A later writer's changes are still pending until that writer says otherwise.
    const isDone = current?.pending && current.revision === scene.record.revision;
    const isMarked = current?.mark?.id === markId;
    if (!current || (!isDone && !isMarked)) return undefined;
    return { ...current, pending: isDone ? undefined : current.pending, mark: isMarked ? undefined : current.mark };
  });
  await site.backend.finish?.(scene);
  return reportOf(site, scene, { inputs: intent.inputs, vault, drift: [] });
}

/** Writes a record, and then its objects and those of the records that follow it. */
export async function save(site: Site, makePlan: () => Promise<Plan>): Promise<Report> {
  const lock = new EditLock(site, randomUUID());
  let written: Plan | undefined;
  try {
    const [plan, committed] = await retryOnConflict(async () => {
      const attempt = await makePlan();
      const result = await commit(site, attempt.id, attempt.current, attempt.intent, lock);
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
    throw written ? new UnfinishedError(asSailError(error), formatId(written.id), written.intent.claim) : error;
  }
}
