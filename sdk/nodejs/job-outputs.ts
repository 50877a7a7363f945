import * as pulumi from "@pulumi/pulumi";
import { quote, SailError } from "../../provider/model/errors";
import { repeats } from "../../provider/schema/fields";
import { summarizeProfile, grantedAmong, JOB_OUTPUTS_KIND, profileIn } from "../../provider/model/job-outputs/format";
import type { JobOutputs, JobProfile, JobTarget } from "../../provider/model/job-outputs/format";
import { compareText, isObject } from "../../provider/model/json";
import type { ComputeProfile, DataTarget } from "./resources.generated";
import { explained } from "./run-errors";

export type { JobOutputs, JobProfile, JobTarget };

/** A target that another stack declares. */
export interface JobTargetArgs {
  id: pulumi.Input<string>;
  name: pulumi.Input<string>;
  uri: pulumi.Input<string>;
  access: pulumi.Input<("read" | "write")[]>;
}

/** Each is a list, or an object whose values are taken. So the result of `fromYaml` fits as it is. */
export interface JobOutputsArgs {
  /** The profiles to hand out. Whoever can read the stack's secrets can use them. */
  profiles: ComputeProfile[] | Record<string, ComputeProfile>;
  /** Every target that those profiles are granted. Others are left out of the result. */
  targets?: (DataTarget | JobTargetArgs)[] | Record<string, DataTarget | JobTargetArgs>;
}

function itemsOf<T>(field: string, given: T[] | Record<string, T>, what: string, needs: string): T[] {
  const items = Array.isArray(given)
    ? given
    : isObject(given) && !pulumi.Output.isInstance(given) && Object.values(given);
  if (items && items.every((item) => isObject(item) && !pulumi.Output.isInstance(item) && needs in item)) return items;
  throw new SailError("job_outputs.invalid", {
    field,
    problem: `This is not a list of ${what} resources.`,
    fix: "Give the resources themselves, not their ids: sail.jobOutputs({ profiles: [etl], targets: [lake] }).",
  });
}

function assemble(profiles: JobProfile[]): JobOutputs {
  const [repeated] = repeats(profiles, ({ name }) => name);
  if (repeated !== undefined) {
    throw new SailError("job_outputs.invalid", {
      field: "profiles",
      problem: `Two of the profiles are named ${quote(profiles[repeated]?.name)}.`,
      fix: "Export one sail.jobOutputs for each cluster.",
    });
  }
  const sorted = profiles.sort((a, b) => compareText(a.name, b.name));
  return { kind: JOB_OUTPUTS_KIND, version: 1, profiles: Object.fromEntries(sorted.map((each) => [each.name, each])) };
}

/**
 * One secret object with each profile's connection and granted targets, for a platform stack to export.
 *
 * ```ts
 * export const jobs = sail.jobOutputs({ profiles: [etl], targets: [lake] });
 * ```
 */
export function jobOutputs(args: JobOutputsArgs): pulumi.Output<JobOutputs> {
  const given = explained(() => ({
    profiles: [...new Set(itemsOf("profiles", args?.profiles, "ComputeProfile", "sparkRemote"))].map((profile) => {
      const { id, name, clusterId, executionMode, sailVersion, catalogs, dataTargets, sparkRemote, connection } =
        profile;
      return { id, name, clusterId, executionMode, sailVersion, catalogs, dataTargets, sparkRemote, connection };
    }),
    targets: itemsOf("targets", args.targets ?? [], "DataTarget", "uri").map(({ id, name, uri, access }) => ({
      id,
      name,
      uri,
      access,
    })),
  }));
  return pulumi.secret(given).apply(({ profiles, targets }) =>
    explained(() =>
      assemble(
        profiles.map((profile) => ({
          ...summarizeProfile(profile.id, profile, grantedAmong(targets, profile)),
          sparkRemote: profile.sparkRemote,
          connection: profile.connection,
        })),
      ),
    ),
  );
}

/** A profile of another stack. Only `sparkRemote` and `connection` are secret. */
export type JobProfileReference = { readonly [Key in keyof JobProfile]: pulumi.Output<JobProfile[Key]> } & {
  /** One granted target. A name that the profile is not granted is an error. */
  target(name: pulumi.Input<string>): pulumi.Output<JobTarget>;
};

export interface JobOutputsReader {
  /** A name that the stack does not export is an error, which lists those that it does. */
  profile(name: pulumi.Input<string>): JobProfileReference;
}

function targetOf({ name: profile, targets }: JobProfile, name: string): JobTarget {
  const [, target] = Object.entries(targets).find(([key]) => key === name) ?? [];
  if (target) return target;
  const granted = Object.keys(targets).map(quote).join(", ");
  throw new SailError("data_target.not_found", {
    problem: `The profile ${quote(profile)} is granted no target ${quote(name)}.`,
    fix: granted ? `Choose from ${granted}.` : "Add it to the profile's dataTargets, in the platform stack.",
  });
}

/**
 * Reads the `jobOutputs` of another stack. `exportName` is needed only to choose among several.
 *
 * ```ts
 * const etl = sail.readJobOutputs(new pulumi.StackReference("acme/platform/prod")).profile("etl");
 * ```
 */
export function readJobOutputs(stack: pulumi.StackReference, exportName?: string): JobOutputsReader {
  if (!pulumi.Output.isInstance(stack?.outputs)) {
    throw new pulumi.RunError(
      'readJobOutputs takes a stack reference: new pulumi.StackReference("ORG/PROJECT/STACK").',
    );
  }
  return {
    profile(name) {
      const found = pulumi
        .all([stack.outputs, name])
        .apply(([outputs, wanted]) => explained(() => profileIn(outputs, wanted, exportName)));
      // A secret id would hide every resource's plan, and a secret URI a job's arguments.
      const open = pulumi.unsecret(found);
      return {
        id: open.id,
        clusterId: open.clusterId,
        name: open.name,
        sparkRemote: pulumi.secret(found.sparkRemote),
        connection: pulumi.secret(found.connection),
        executionMode: open.executionMode,
        sailVersion: open.sailVersion,
        catalogs: open.catalogs,
        targets: open.targets,
        target: (target) =>
          pulumi.all([open, target]).apply(([profile, wanted]) => explained(() => targetOf(profile, wanted))),
      };
    },
  };
}
