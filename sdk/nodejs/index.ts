export * from "./resources.generated";
export * from "./catalogue";
export * from "./job-outputs";
export { ControlPlane } from "../../provider/control-plane";
export { SailError } from "../../provider/model/errors";

export type { AssumeRole, AwsSettings, ControlPlaneOptions } from "../../provider/model/settings";
export type {
  Changes,
  ClusterDetails,
  ClusterSummary,
  DataTargetDetails,
  DataTargetSummary,
  DriftReport,
  JobDetails,
  JobSummary,
  NotebookDetails,
  NotebookStatus,
  NotebookSummary,
  Reference,
  Run,
  SecretDetails,
  SecretSummary,
  SessionSummary,
  UsageReport,
  WorkloadConfigDetails,
  WorkloadConfigSummary,
  YamlReport,
} from "../../provider/control-plane";
export type { DoctorCheck } from "../../provider/model/doctor-checks";
export type { JobProfileSummary } from "../../provider/model/job-outputs/format";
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
