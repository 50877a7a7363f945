export * from "./resources.generated";
export { ControlPlane } from "../../provider/control-plane";
export { SailError } from "../../provider/model/errors";

export type { AssumeRole, AwsSettings } from "../../provider/backends/settings";
export type { ControlPlaneOptions } from "../../provider/control-plane";
export type {
  Changes,
  ClusterDetails,
  ClusterSummary,
  DataTargetDetails,
  DataTargetSummary,
  JobDetails,
  JobSummary,
  NotebookDetails,
  NotebookSummary,
  Reference,
  SecretDetails,
  SecretSummary,
  WorkloadConfigDetails,
  WorkloadConfigSummary,
} from "../../provider/control-plane/results";
export type { Problem } from "../../provider/model/errors";
export type {
  ClusterInputs,
  ComputeProfileInputs,
  Connection,
  DataTargetInputs,
  JobInputs,
  NotebookInputs,
  Readiness,
  SecretInputs,
} from "../../provider/model/types.generated";
