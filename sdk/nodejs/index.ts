export { ControlPlane } from "../../provider/control-plane";
export { SailError } from "../../provider/model/errors";
export * from "./job-outputs";
export * from "./resources.generated";
export * from "./yaml";

export type { NotebookStatus } from "../../provider/control-plane/notebooks";
export type { Changes, Reference } from "../../provider/control-plane/resources/results";
export type { Run } from "../../provider/control-plane/runs";
export type { SessionSummary } from "../../provider/control-plane/sessions/summary";
export type { UsageReport } from "../../provider/control-plane/usage";
export type { Problem } from "../../provider/model/errors";
export type { AssumeRole, AwsSettings, ControlPlaneOptions } from "../../provider/model/settings";
