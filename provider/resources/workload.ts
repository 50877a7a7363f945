import type { Problem } from "../model/errors";
import { omit } from "../model/json";
import { type Field, field, type Fields } from "../schema/fields";
import { computeProfile } from "./compute-profile";

const { fields, rules, warnings, refused } = computeProfile.inputs;

/** A field of the profile, as a workload's own setting: absent unless given, and never locked. */
export function overriding(key: string, doc: string): Field {
  const original = fields[key];
  if (!original) throw new Error(`A profile has no input ${key}.`);
  return { ...original, doc, default: undefined, onChange: undefined, overridesProfile: true };
}

/** The two ways in which a job or a notebook gets its profile. */
export function profileFields(onChange?: "locked"): Fields {
  return {
    profileId: field.ref("profile", { doc: "The profile that it runs on. Give this or `profile`.", onChange }),
    profile: field.object({
      name: "InlineProfile",
      doc: "A profile written in place. It is saved as a ComputeProfile of its own, whose id is the output `profileId`.",
      inline: true,
      fields: {
        name: { ...overriding("name", "Defaults to the workload's name, followed by `-profile`."), required: false },
        ...(omit(fields, ["name", "clusterId"]) as Fields),
      },
      rules,
      warnings,
      refused,
    }),
  };
}

export function* exactlyOneProfile(workload: object): Iterable<Problem> {
  if ("profileId" in workload !== "profile" in workload) return;
  yield {
    field: "profileId",
    problem: "profile" in workload ? "There is an inline profile too." : "There is no profile to run on.",
    fix: "Give exactly one of profileId and profile.",
  };
}
