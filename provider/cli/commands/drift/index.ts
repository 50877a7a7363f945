import { findCluster } from "../../cluster";
import type { CommonFlags } from "../../flags";
import { printJson } from "../../output";
import { asMarkdown, asText } from "./formats";

export interface DriftFlags extends CommonFlags {
  readonly format: "text" | "json" | "markdown";
}

const DRIFT_FOUND = 2;

export async function drift(flags: DriftFlags): Promise<void> {
  const { plane, clusterId } = await findCluster(flags);
  const report = await plane.detectDrift(clusterId);
  // Set first, since a reader such as `head` may end the process.
  if (!report.clean) process.exitCode = DRIFT_FOUND;
  if (flags.json || flags.format === "json") printJson(report);
  else console.log(flags.format === "markdown" ? asMarkdown(report) : asText(report));
}
