import type { ControlPlane } from "../control-plane";
import { SailError } from "../model/errors";
import type { JobProfileSummary } from "../model/job-outputs/format";
import { openCluster } from "./cluster";
import type { CommonFlags } from "./flags";

/** A profile as its cluster has it now, for a command that could also have read it from saved outputs. */
export async function clusterProfile(
  name: string,
  flags: CommonFlags,
): Promise<{ plane: ControlPlane; profile: JobProfileSummary }> {
  const { plane, clusterId } = await openCluster(flags).catch((error: unknown) => {
    if (!(error instanceof SailError) || error.code !== "cli.no_stack") throw error;
    throw new SailError("cli.no_stack", {
      problem: error.problem,
      fix: `${error.fix} Or give saved outputs with --outputs.`,
    });
  });
  return { plane, profile: await plane.getJobProfile(await plane.findId(clusterId, "profile", name)) };
}
