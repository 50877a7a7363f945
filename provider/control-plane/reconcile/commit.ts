import { randomUUID } from "node:crypto";
import type { Entry } from "../../backends/backend";
import { conflict } from "../../io/waiting";
import { behaviourOf } from "../../resources/behaviours";
import { keysWhere, referencesIn } from "../../schema/description";
import { diffInputs } from "../../schema/diff";
import { hasCode, refuse } from "../../model/errors";
import { clusterOf, type Id, parseId } from "../../model/ids";
import { isWithin, omit, pick, same } from "../../model/json";
import { FORMAT, type Owner, type ResourceRecord, type AnyResource, type SecretRecord } from "../../model/records";
import { descriptions } from "../../resources";
import type { Kind } from "../../model/types.generated";
import { checkHeirs, nameTaken, referenceError, sameNamed } from "./admission";
import type { EditLock } from "./edit-lock";
import { clusterResource, label, requireResource, loadResource } from "../records/lookup";
import type { ClusterContext } from "../context";
import { sealedInputs, stageSealed, tokenVersionOf, withdrawSealed } from "../records/secret-store";

/** What a record is to become. */
export interface Intent {
  /** Checked, and in normal form. */
  readonly inputs: Record<string, unknown>;
  readonly files: Readonly<Record<string, string>>;
  readonly owner: Owner | undefined;
  readonly claim: string;
  readonly defaultTags: Readonly<Record<string, string>>;
}

/** A stored record with its inputs made whole again. */
export interface Current {
  readonly entry: Entry<ResourceRecord>;
  readonly inputs: Record<string, unknown>;
  readonly secretStore: SecretRecord | undefined;
  readonly hasLostSealed: boolean;
}

export interface Committed {
  readonly record: ResourceRecord;
  readonly sealed: Record<string, unknown>;
  /** Must follow the write. It undoes it and throws `record.conflict` if another writer has a better right. */
  readonly confirm?: () => Promise<void>;
}

export async function currentOf({ store }: ClusterContext, id: Id<Kind>): Promise<Current | undefined> {
  const entry = await store.resources().get(id);
  if (!entry) return undefined;
  const hasSecrets = entry.value.sealedId !== undefined || tokenVersionOf(entry.value) !== undefined;
  const secretStore = hasSecrets ? await store.secretStore.get(id) : undefined;
  const sealed = sealedInputs(entry.value, secretStore?.value);
  if (!sealed && (await store.resources().get(id))?.value.sealedId !== entry.value.sealedId) {
    throw conflict(label(entry.value));
  }
  return { entry, inputs: { ...entry.value.spec, ...sealed }, secretStore: secretStore?.value, hasLostSealed: !sealed };
}

interface Draft {
  readonly record: ResourceRecord;
  readonly sealed: Record<string, unknown>;
  readonly isEdit: boolean;
  readonly locked: readonly string[];
}

function draftOf(
  id: Id<Kind>,
  current: Current | undefined,
  { inputs, files, owner, claim, defaultTags }: Intent,
): Draft {
  const description = descriptions[id.kind];
  const before = current?.entry.value;
  const sealedKeys = keysWhere(description.inputs.fields, (field) => field.sealed);
  const sealed = pick(inputs, sealedKeys);
  // Putting back sealed values that were lost is a repair, not an edit.
  const olds = current?.hasLostSealed ? { ...current.inputs, ...sealed } : (current?.inputs ?? {});
  const diff = diffInputs(description, olds, omit(inputs, ["adopt"]));
  // The names of sealed entries are no secret, but nothing needs them in the record either.
  const edited = diff.changed.map((path) => sealedKeys.find((key) => isWithin(path, key)) ?? path);
  if (!same(before?.files ?? {}, files)) edited.push("files");
  const changed = before ? [...edited, ...(same(before.defaultTags, defaultTags) ? [] : ["defaultTags"])] : [""];
  const keepsSealed = before && !current.hasLostSealed && same(pick(olds, sealedKeys), sealed);
  const references = referencesIn(description.inputs, inputs)
    .filter(({ kind }) => kind !== "cluster")
    .map(({ kind, id: other }) => ({ kind, key: parseId(other, kind).key }));
  const pending = [...new Set([...(before?.pending ?? []), ...changed])];
  const record = {
    format: FORMAT,
    group: inputs.name,
    kind: id.kind,
    key: id.key,
    spec: omit(inputs, [...sealedKeys, "adopt"]) as object,
    sealedId: keepsSealed ? before.sealedId : Object.keys(sealed).length > 0 ? randomUUID() : undefined,
    revision: before?.revision,
    version: (before?.version ?? 0) + (!before || edited.some((path) => path !== "name") ? 1 : 0),
    files: Object.keys(files).length > 0 ? files : undefined,
    owner,
    claim,
    defaultTags,
    references: references.filter((one, index) => references.findIndex((other) => same(one, other)) === index),
    resolved: before?.resolved,
    pending: pending.length > 0 ? pending : undefined,
    mark: before?.mark,
  } as ResourceRecord;
  return { record, sealed, isEdit: !before || edited.length > 0, locked: before ? diff.locked : [] };
}

/** Every check that needs other records or the real world. It writes nothing. */
async function admit(
  context: ClusterContext,
  id: Id<Kind>,
  draft: Draft,
  inputs: object,
  isNew: boolean,
): Promise<ResourceRecord> {
  const [resource, rival] = await Promise.all([
    requireResource(context, id, draft.record),
    // A create has just looked for its name.
    isNew ? undefined : sameNamed(context, id, draft.record),
  ]);
  const refusal = rival ? nameTaken(rival, false) : referenceError(resource, inputs);
  if (refusal) throw refusal;
  if (draft.isEdit) refuse(`${descriptions[id.kind].subject}.invalid`, behaviourOf(resource).problems(resource, isNew));
  if (isNew && id.kind === "profile") await context.backend.authorize(clusterResource(resource));
  const resolved = await context.backend.resolve(resource, draft.record.resolved, draft.isEdit ? "edited" : "repair");
  const record = { ...draft.record, resolved };
  await checkHeirs(context, { ...resource, record } as AnyResource);
  return record;
}

/** The second half of write-then-check: a deleter or a namesake that came at the same time is visible by now. */
async function confirm(
  context: ClusterContext,
  id: Id<Kind>,
  written: ResourceRecord,
  inputs: object,
  before?: ResourceRecord,
): Promise<void> {
  const [resource, rival] = await Promise.all([loadResource(context, id, written), sameNamed(context, id, written)]);
  if (!rival && resource && !referenceError(resource, inputs)) return;
  const collection = context.store.resources();
  const entry = await collection.get(id);
  if (entry?.value.revision === written.revision) {
    await (before ? collection.put(id, before, entry.version) : collection.delete(id, entry.version));
    await withdrawSealed(context.store, id, written.sealedId);
  }
  // The next attempt meets the other writer's record before writing, unless that writer backed off too.
  throw conflict(label(written));
}

/** A cluster takes its folder or its namespace with it, and a write that comes too late fails as if denied. */
async function isClusterLeaving({ store }: ClusterContext, id: Id<Kind>): Promise<boolean> {
  if (id.kind === "cluster") return false;
  const cluster = await store.resources().get(clusterOf(id));
  return cluster === undefined || cluster.value.deleting === "removing";
}

/**
 * Checks an intent and writes it as the record. It throws `record.conflict` if it must be tried again.
 * After `onWriting`, another error leaves it open whether the record was written.
 */
export async function commit(
  context: ClusterContext,
  id: Id<Kind>,
  current: Current | undefined,
  intent: Intent,
  { lock, onWriting }: { lock: EditLock; onWriting: () => void },
): Promise<Committed> {
  const before = current?.entry.value;
  const draft = draftOf(id, current, intent);
  const { sealed } = draft;
  const admitted = await admit(context, id, draft, intent.inputs, !before);
  // Unfinished work is taken over with a new revision, which its first writer, if still alive, can no longer undo.
  if (same(admitted, before) && !admitted.pending) return { record: admitted, sealed };

  let base = current?.entry;
  if (before && draft.locked.length > 0) {
    base = await lock.acquire(id, before, intent.inputs.whenActive === "drain", draft.locked);
  }
  // Its mark is taken over too, so that sessions are admitted as soon as the work is done.
  const mark = base?.value.mark && before?.pending ? { ...base.value.mark, id: lock.markId } : base?.value.mark;
  // A new record goes before its secrets, so that none is ever left with no record to delete it by.
  const staged = before && admitted.sealedId !== before.sealedId ? admitted.sealedId : undefined;
  try {
    if (staged) await stageSealed(context.store, id, staged, { base: before?.revision, values: sealed });
    onWriting();
    const next = { ...admitted, revision: randomUUID(), mark };
    const { value: record } = await context.store.resources().put(id, next, base?.version);
    return { record, sealed, confirm: () => confirm(context, id, record, intent.inputs, before) };
  } catch (error) {
    if (hasCode(error, "record.conflict") && staged) await withdrawSealed(context.store, id, staged);
    throw (await isClusterLeaving(context, id).catch(() => false)) ? conflict(label(admitted)) : error;
  }
}
