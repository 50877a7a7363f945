import type { Owner } from "../../model/records";
import type * as model from "../../model/types.generated";

/** Something that uses a resource. */
export interface Reference {
  /** The class of the resource, such as `ComputeProfile`, or `Runtime`. */
  readonly type: string;
  readonly id: string;
  readonly name: string;
}

interface Identified {
  readonly id: string;
  /** The Pulumi resource that it belongs to, if any. */
  readonly owner?: Owner;
}

interface Used {
  readonly usedBy: Reference[];
}

interface OnProfile {
  readonly profileId: string;
}

/** An entry of a list. It holds no secrets and no drift. */
export type ClusterSummary = Identified & Omit<model.ClusterSpec, "adopt" | "pipIndexUrl">;
export type DataTargetSummary = Identified & Used & Omit<model.DataTargetSpec, "adopt">;
export type WorkloadConfigSummary = Identified &
  Used &
  Omit<model.ComputeProfileSpec, "adopt" | "env"> & {
    readonly workloadType: "sail";
    readonly readiness: model.Readiness;
  };

export type SecretSummary = Identified &
  Used &
  Omit<model.SecretSpec, "adopt" | "value"> & { readonly version: number };
export type JobSummary = Identified &
  Used &
  OnProfile &
  Omit<model.JobSpec, "adopt" | "profile" | "env"> & { readonly version: number };
export type NotebookSummary = Identified & Used & OnProfile & Omit<model.NotebookSpec, "adopt" | "profile">;

/** A resource in full: its inputs in normal form, its outputs with their secrets, and its drift. */
export type ClusterDetails = Identified & Used & Omit<model.ClusterSpec, "adopt"> & model.ClusterOutputs;
export type DataTargetDetails = DataTargetSummary & model.DataTargetOutputs;
export type WorkloadConfigDetails = WorkloadConfigSummary &
  Pick<model.ComputeProfileSpec, "env"> &
  model.ComputeProfileOutputs;
export type SecretDetails = SecretSummary & model.SecretOutputs;
export type JobDetails = JobSummary & Pick<model.JobSpec, "env"> & model.JobOutputs;
export type NotebookDetails = NotebookSummary & model.NotebookOutputs;

/** Top-level inputs to replace. Those left out are kept, and `null` resets one to its default. */
export type Changes<Inputs> = { [Key in keyof Inputs]?: Inputs[Key] | null };
