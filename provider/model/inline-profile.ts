// A job or a notebook may have its profile written in place. That becomes a ComputeProfile of its own, whether it is
// saved by the SDK, the plugin or `ControlPlane`.
import { omit } from "./json";

type Inputs = Record<string, unknown>;

/** The Pulumi name of a workload's inline profile, and by default its own name. */
export function inlineProfileName(workload: string): string {
  return `${workload}-profile`;
}

/** The inputs of the ComputeProfile. A caller whose workload's name is not known yet passes `defaultName` itself. */
export function inlineProfileOf(
  { name, profile, clusterId, adopt }: Inputs,
  defaultName: unknown = inlineProfileName(String(name)),
): Inputs {
  const own = profile as Inputs;
  return { ...own, name: own.name ?? defaultName, adopt: own.adopt ?? adopt, clusterId };
}

/** The workload's inputs once its inline profile is saved. */
export function withProfileId(workload: object, profileId: unknown): Inputs {
  return { ...omit(workload, ["profile"]), profileId };
}
