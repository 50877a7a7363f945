import { mapBounded } from "../../io/waiting";
import { behaviourOf } from "../../resources/behaviours";
import { referencesIn } from "../../schema/description";
import { quote, refuse, SailError } from "../../model/errors";
import { type Id, parseId, sibling } from "../../model/ids";
import { isPending, nameOf, type ResourceRecord, type AnyResource } from "../../model/records";
import { descriptions } from "../../resources";
import type { Kind } from "../../model/types.generated";
import { dependentsOf, label, recordsNamed, notFound, requireResource } from "../records/lookup";
import type { ClusterContext } from "../context";

export const AT_ONCE = 8;

export function ownerInWords({ owner }: ResourceRecord): string {
  return owner
    ? `the resource ${quote(owner.resource)} of the stack ${quote(`${owner.project}/${owner.stack}`)}`
    : "a program that uses the control plane directly";
}

export function nameTaken(holder: ResourceRecord, canAdopt: boolean): SailError {
  const adopt = " To take it over, set adopt: true. If you only renamed the Pulumi resource, give it an alias instead.";
  return new SailError(`${descriptions[holder.kind].subject}.name_taken`, {
    field: "name",
    problem: `${label(holder)} exists already, and belongs to ${ownerInWords(holder)}.`,
    fix: `Choose another name.${canAdopt ? adopt : ""}`,
  });
}

/** Another record that has the name which this one is about to take. */
export async function sameNamed(
  context: ClusterContext,
  id: Id<Kind>,
  record: ResourceRecord,
): Promise<ResourceRecord | undefined> {
  if (!isPending(record, ["name"])) return undefined;
  return (await recordsNamed(context, id.kind, id.cluster, nameOf(record))).find(({ key }) => key !== id.key);
}

/** The error, unless the cluster and all that the inputs refer to exist and are staying. */
export function referenceError(resource: AnyResource, inputs: object): SailError | undefined {
  for (const { field, kind, id } of referencesIn(descriptions[resource.kind].inputs, inputs)) {
    const { key } = parseId(id, kind);
    const record = [resource.cluster, ...resource.referenced].find((other) => other.kind === kind && other.key === key);
    if (!record) return notFound(sibling(resource.id, kind, key), field);
    if (record.deleting) {
      return new SailError(`${descriptions[record.kind].subject}.deleting`, {
        field,
        problem: `${label(record)} is being deleted.`,
        fix: "Use another, or run `pulumi up --refresh` in its stack to keep it.",
      });
    }
  }
  return undefined;
}

/** The records whose objects are made from inputs of this one that have changed. */
export async function heirsOf(context: ClusterContext, resource: AnyResource): Promise<ResourceRecord[]> {
  const { inherited } = behaviourOf(resource);
  if (inherited.length === 0 || !isPending(resource.record, inherited)) return [];
  // A job's files can be uploaded only from where they are, so a job follows when it is itself written.
  return (await dependentsOf(context, resource.id)).filter(({ kind }) => kind === "target" || kind === "profile");
}

/** Refuses, before any write, a draft that another record could not follow: by passing IAM's quota, say. */
export async function checkHeirs(context: ClusterContext, draft: AnyResource): Promise<void> {
  await mapBounded(await heirsOf(context, draft), AT_ONCE, async (record) => {
    const resource = await requireResource(context, sibling(draft.id, record.kind, record.key), record, draft.record);
    try {
      // A profile's own problems are no bar: a target may be narrowed under an entry that asks for more.
      if (resource.kind === "target") refuse("data_target.invalid", behaviourOf(resource).problems(resource, false));
      await context.backend.resolve(resource, record.resolved, "inherited");
    } catch (error) {
      if (!(error instanceof SailError)) throw error;
      throw new SailError(error.code, {
        problem: `${label(record)} cannot follow this change: ${error.problem}`,
        fix: error.fix,
      });
    }
  });
}
