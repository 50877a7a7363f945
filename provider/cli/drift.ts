import { detectDrift } from "../control-plane/diagnostics/drift";
import { asMarkdown, asText } from "./drift-formats";
import { printJson } from "./output";
import { type CommonFlags, findPlace } from "./place";

export interface DriftFlags extends CommonFlags {
  readonly format: "text" | "json" | "markdown";
}

const DRIFT_FOUND = 2;

export async function drift(flags: DriftFlags): Promise<void> {
  const { context, cluster } = await findPlace(flags);
  const report = await detectDrift(context, cluster);
  // Set first, since a reader such as `head` may end the process.
  if (!report.clean) process.exitCode = DRIFT_FOUND;
  if (flags.json || flags.format === "json") printJson(report);
  else console.log(flags.format === "markdown" ? asMarkdown(report) : asText(report));
}
