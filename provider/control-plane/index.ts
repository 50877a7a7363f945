import { formatId, type Id, tryParseId } from "../model/ids";
import type { ComputeProfileInputs, Kind } from "../model/types.generated";
import type { ClusterContext } from "./context";
import type { NotebookStatus } from "./notebooks";
import type { NotebookAddress } from "./notebooks/address";
import { ResourceOperations } from "./resources/methods.generated";
import type { Run, RunOptions } from "./runs";
import type { ConnectOptions, OpenAddress } from "./sessions/address";
import type { SessionOptions, StartedSession } from "./sessions/start";
import type { SessionSummary } from "./sessions/summary";
import type { UsagePeriod, UsageReport } from "./usage";
import type * as workloads from "./workloads";

/**
 * The operations of Pulumi's resources and of `sailctl`, for programs. A compute profile is called a workload config
 * here. Every failure is a `SailError`. One that comes after a create has written its record also has the new `id`.
 *
 * ```ts
 * const profiles = await new ControlPlane().listWorkloadConfigs(clusterId);
 * ```
 */
export class ControlPlane extends ResourceOperations {
  /** An address of a profile that works from this machine. Call `close` on it when done. */
  connect(profileId: string, options?: ConnectOptions): Promise<OpenAddress> {
    return this.on("profile", profileId, (it, context, id) => it.connect(context, id, options));
  }

  /** Returns once Sail is ready. A profile that is written in place is saved first, and can be used again. */
  async startSession(profile: string | ComputeProfileInputs, options?: SessionOptions): Promise<StartedSession> {
    const saved = async (inputs: object): Promise<string> =>
      formatId(await (await import("./workloads")).saveInlineProfile(inputs, this.settings));
    const profileId = typeof profile === "object" ? await this.run<string>(() => saved(profile)) : profile;
    return this.on("profile", profileId, (it, context, id) => it.startSession(context, id, options));
  }

  listSessions(clusterId: string, options?: { readonly ended?: boolean }): Promise<SessionSummary[]> {
    return this.on("cluster", clusterId, (it, context, id) => it.listSessions(context, id, options));
  }

  /** Takes a session's id, or a runtime's key to close all its sessions. */
  closeSession(clusterId: string, session: string): Promise<SessionSummary[]> {
    return this.on("cluster", clusterId, (it, context, id) => it.closeSession(context, id, session));
  }

  getSessionLogs(clusterId: string, session: string, options?: { readonly lines?: number }): Promise<string> {
    return this.on("cluster", clusterId, (it, context, id) => it.sessionLogs(context, id, session, options));
  }

  /** Returns at once. The run goes on when the caller is gone. */
  startRun(jobId: string, options?: RunOptions): Promise<Run> {
    return this.on("job", jobId, (it, context, id) => it.startRun(context, id, options));
  }

  /** The runs of a cluster or of one job, oldest first. */
  listRuns(clusterOrJobId: string): Promise<Run[]> {
    return tryParseId(String(clusterOrJobId))?.kind === "job"
      ? this.on("job", clusterOrJobId, (it, context, id) => it.listRuns(context, id))
      : this.on("cluster", clusterOrJobId, (it, context, id) => it.listRuns(context, id));
  }

  describeRun(clusterId: string, runId: string): Promise<Run> {
    return this.on("cluster", clusterId, (it, context, id) => it.describeRun(context, id, runId));
  }

  /** Returns the run once it has its result, whatever that is. `onOutput` gets its logs as they are written. */
  waitForRun(clusterId: string, runId: string, options?: { readonly onOutput?: (text: string) => void }): Promise<Run> {
    return this.on("cluster", clusterId, (it, context, id) => it.waitForRun(context, id, runId, options?.onOutput));
  }

  getRunLogs(clusterId: string, runId: string): Promise<string> {
    return this.on("cluster", clusterId, (it, context, id) => it.runLogs(context, id, runId));
  }

  /** Returns once its compute is gone. */
  cancelRun(clusterId: string, runId: string): Promise<Run> {
    return this.on("cluster", clusterId, (it, context, id) => it.cancelRun(context, id, runId));
  }

  /** Returns once its server answers. One that runs already is left as it is. */
  startNotebook(notebookId: string): Promise<NotebookStatus> {
    return this.on("notebook", notebookId, (it, context, id) => it.startNotebook(context, id));
  }

  getNotebookStatus(notebookId: string): Promise<NotebookStatus> {
    return this.on("notebook", notebookId, (it, context, id) => it.notebookStatus(context, id));
  }

  /** The URL of a running notebook, with its token. On EKS it is a tunnel, which lasts until `close`. */
  openNotebook(notebookId: string, options?: { readonly port?: number }): Promise<NotebookAddress> {
    return this.on("notebook", notebookId, (it, context, id) => it.openNotebook(context, id, options));
  }

  /** Returns once its contents are saved and its compute is gone. */
  stopNotebook(notebookId: string): Promise<NotebookStatus> {
    return this.on("notebook", notebookId, (it, context, id) => it.stopNotebook(context, id));
  }

  getUsage(clusterId: string, period?: UsagePeriod): Promise<UsageReport> {
    return this.on("cluster", clusterId, (it, context, id) => it.usageOf(context, id, period));
  }

  private on<K extends Kind, T>(
    kind: K,
    text: string,
    work: (it: typeof workloads, context: ClusterContext, id: Id<K>) => Promise<T>,
  ): Promise<T> {
    return this.run(async (library) => work(await import("./workloads"), ...(await library.open(kind, text))));
  }
}
