// How errors and progress lines speak of a resource.
import { descriptions } from ".";
import { quote, SailError } from "../model/errors";
import { formatId, type Id } from "../model/ids";
import { nameOf, type ResourceRecord } from "../model/records";

/** A record in words: `ComputeProfile "etl"`. */
export function label(record: ResourceRecord): string {
  return `${descriptions[record.kind].name} ${quote(nameOf(record))}`;
}

export function notFound(id: Id, field?: string): SailError {
  const { name = id.kind, subject = id.kind } = Object.values(descriptions).find(({ kind }) => kind === id.kind) ?? {};
  return new SailError(`${subject}.not_found`, {
    field,
    problem: `There is no ${name} with the id ${quote(formatId(id))}.`,
    fix: "Check the id. If its record was deleted by hand, `pulumi up --refresh` in its stack brings it back.",
  });
}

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
