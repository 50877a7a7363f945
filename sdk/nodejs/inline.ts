import * as pulumi from "@pulumi/pulumi";
import { inlineProfileName, inlineProfileOf, withProfileId } from "../../provider/model/inline-profile";
import { isObject, pick } from "../../provider/model/json";

type ProfileClass = new (name: string, args: never, opts?: pulumi.CustomResourceOptions) => pulumi.CustomResource;

/**
 * Turns an inline `profile` into a ComputeProfile beside its workload, so that it is planned, checked by policy,
 * repaired and deleted like any other. Arguments that are wrong in some way are left for `check` to explain.
 */
export function withProfileDeclared(
  Profile: ProfileClass,
  name: string,
  args: object,
  opts: pulumi.CustomResourceOptions = {},
): object {
  const given: Record<string, unknown> = { ...args };
  const { profile, profileId } = given;
  if (!isObject(profile) || profileId !== undefined) return args;
  if (pulumi.Output.isInstance(profile) || profile instanceof Promise) {
    throw new pulumi.RunError(
      `${name}: profile: This is an Output or a Promise. Give a plain object, whose fields may be Outputs.`,
    );
  }
  const defaultName = pulumi.output((given.name ?? name) as string).apply(inlineProfileName);
  const inherited = pick(opts, ["parent", "provider", "protect", "dependsOn", "retainOnDelete"]);
  const declared = new Profile(inlineProfileName(name), inlineProfileOf(given, defaultName) as never, inherited);
  return withProfileId(given, declared.id);
}
