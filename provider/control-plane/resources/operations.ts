import { randomUUID } from "node:crypto";
import os from "node:os";
import path from "node:path";
import type { Settings } from "../../model/settings";
import { conflict } from "../../io/waiting";
import { requireValid } from "../../schema/check";
import { keysWhere, localFilesIn } from "../../schema/description";
import { diffInputs } from "../../schema/diff";
import { refuse, SailError } from "../../model/errors";
import type { CheckContext } from "../../schema/fields";
import { formatLocation, type Id, keyFor, type Location, parseId } from "../../model/ids";
import { omit, same } from "../../model/json";
import type { Owner } from "../../model/records";
import { descriptions } from "../../resources";
import type { Kind } from "../../model/types.generated";
import { nameTaken, ownerInWords } from "../reconcile/admission";
import { currentOf, type Intent } from "../reconcile/commit";
import { readLocalFiles } from "./local-files";
import type { Report } from "./report";
import { type Plan, save } from "../reconcile/save";
import { label, recordsNamed, notFound } from "../records/lookup";
import { locate, openContext, type ClusterContext } from "../context";

/** Who writes. A Pulumi resource has an owner; a program that calls the library has none. */
export interface Writer {
  readonly settings: Settings;
  readonly owner?: Owner;
}

export function checkContext({ aws }: Settings): CheckContext {
  const region = aws.region || process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || undefined;
  return { baseDir: process.cwd(), homeDir: os.homedir(), region };
}

/** Default tags reach nothing on a local cluster, so there they are not recorded. */
function defaultTagsAt(location: Location, { aws }: Settings): Readonly<Record<string, string>> {
  return location.type === "eks" ? (aws.defaultTags ?? {}) : {};
}

/** Checks inputs, and the local files that they name. */
async function validate(
  kind: Kind,
  given: unknown,
  { settings, owner }: Writer,
  knownFiles?: Record<string, string>,
): Promise<Pick<Intent, "inputs" | "files">> {
  const description = descriptions[kind];
  // Pulumi's check has shown its resources' warnings already.
  const inputs = requireValid(description, given, checkContext(settings), owner ? undefined : settings.progress);
  if ("profile" in inputs) throw new Error("An inline profile must be saved before its workload");
  const { digests, problems } = await readLocalFiles(description, inputs, knownFiles);
  refuse(`${description.subject}.invalid`, problems);
  return { inputs, files: digests };
}

/** The record of this name that the writer may resume, or else the first free key for the name. */
async function findPlace(
  context: ClusterContext,
  kind: Kind,
  cluster: string | undefined,
  inputs: Record<string, unknown>,
  owner?: Owner,
): Promise<Omit<Plan, "intent">> {
  const { location } = context.backend;
  const name = inputs.name as string;
  const idOf = (key: string): Id<Kind> => ({ location, cluster: cluster ?? key, kind, key });
  const holders = await recordsNamed(context, kind, cluster, name);
  const held = holders.find((record) => owner && same(record.owner, owner)) ?? holders[0];
  for (let slot = 0; ; slot++) {
    const id = idOf(held?.key ?? keyFor(`${formatLocation(location)}:${cluster ?? ""}`, kind, name, slot));
    const current = await currentOf(context, id);
    const record = current?.entry.value;
    if (record && record.group !== name && !held) continue;
    if (record && record.group !== name) throw conflict(label(record));
    if (record && !inputs.adopt && !(owner && same(record.owner, owner))) throw nameTaken(record, true);
    return { id, current };
  }
}

export async function create(kind: Kind, given: unknown, { settings, owner }: Writer): Promise<Report> {
  const { inputs, files } = await validate(kind, given, { settings, owner });
  const home = kind === "cluster" ? undefined : parseId(inputs.clusterId, "cluster");
  const context = await openContext(home?.location ?? (await locate(inputs, owner, settings)), settings);
  const intent = {
    inputs,
    files,
    owner,
    claim: randomUUID(),
    defaultTags: defaultTagsAt(context.backend.location, settings),
  };
  return save(context, async () => ({ ...(await findPlace(context, kind, home?.cluster, inputs, owner)), intent }));
}

/** Makes a resource what its Pulumi owner declares. A record that was lost is written again under its old key. */
export async function redeclare(
  id: Id<Kind>,
  given: unknown,
  claim: string,
  { settings, owner }: Writer,
): Promise<Report> {
  const { subject } = descriptions[id.kind];
  const { inputs, files } = await validate(id.kind, given, { settings, owner });
  const context = await openContext(id.location, settings);
  const intent = { inputs, files, owner, claim, defaultTags: defaultTagsAt(id.location, settings) };
  return save(context, async () => {
    const current = await currentOf(context, id);
    const record = current?.entry.value;
    if (record && record.claim !== claim && !same(record.owner, owner) && !inputs.adopt) {
      throw new SailError(`${subject}.claimed`, {
        problem: `${label(record)} belongs to ${ownerInWords(record)}.`,
        fix: "Remove it from this program, which leaves it in place, or set adopt: true to take it over.",
      });
    }
    return { id, current, intent };
  });
}

/** Changes some top-level inputs and keeps the rest, with the owner and claim. `null` resets an input. */
export async function amend(id: Id<Kind>, changes: object, settings: Settings): Promise<Report> {
  const description = descriptions[id.kind];
  const context = await openContext(id.location, settings);
  const immutable = (fields: string[]): void =>
    refuse(
      `${description.subject}.immutable`,
      fields.map((field) => ({ field, problem: "This never changes.", fix: `Create another ${description.name}.` })),
    );
  const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
  if (id.kind === "profile" && (given.workloadType ?? "sail") !== "sail") immutable(["workloadType"]);
  return save(context, async () => {
    const current = await currentOf(context, id);
    if (!current) throw notFound(id);
    if ("clusterId" in current.inputs && (given.clusterId ?? current.inputs.clusterId) !== current.inputs.clusterId) {
      immutable(["clusterId"]);
    }
    const lost = keysWhere(description.inputs.fields, (field) => field.sealed).find((key) => !(key in given));
    // Left out, it would be reset to its default, and nothing would show that it had been lost.
    if (current.hasLostSealed && lost) {
      throw new SailError("record.secrets_lost", {
        field: lost,
        problem: `The stored secrets of ${label(current.entry.value)} are missing, or its create has not finished.`,
        fix: `Give ${lost} again with this change, or run \`pulumi up --refresh\` in its stack.`,
      });
    }
    const merged = { ...current.inputs, ...omit(given, id.kind === "profile" ? ["workloadType"] : []) };
    // Only a file that the changes name is read again: the caller may be in another folder, or on another machine.
    const renamed = localFilesIn(description.inputs, given).map(({ file }) => path.normalize(file));
    const known = omit(current.entry.value.files ?? {}, renamed) as Record<string, string>;
    const { inputs, files } = await validate(id.kind, merged, { settings }, known);
    immutable(diffInputs(description, current.inputs, inputs).replacing);
    const { owner, claim, defaultTags } = current.entry.value;
    const tags = settings.aws.defaultTags ? defaultTagsAt(id.location, settings) : defaultTags;
    return { id, current, intent: { inputs, files, owner, claim, defaultTags: tags } };
  });
}
