import { type ControlPlaneOptions, settingsFrom, type Settings } from "../../model/settings";
import { asSailError } from "../../model/errors";
import type {
  ClusterInputs,
  ComputeProfileInputs,
  DataTargetInputs,
  JobInputs,
  NotebookInputs,
  SecretInputs,
} from "../../model/types.generated";
import type { Library } from "./library";
import type * as results from "./results";

/** The half of `ControlPlane` that creates, reads, updates and deletes resources. */
export class ResourceOperations {
  protected readonly settings: Settings;

  constructor(options: ControlPlaneOptions = {}) {
    this.settings = settingsFrom(options, "waitTimeout");
  }

  listWorkloadConfigs(clusterId: string): Promise<results.WorkloadConfigSummary[]> {
    return this.run((library) => library.list("profile", clusterId));
  }

  createWorkloadConfig(inputs: ComputeProfileInputs): Promise<results.WorkloadConfigDetails> {
    return this.run((library) => library.create("profile", inputs));
  }

  describeWorkloadConfig(id: string): Promise<results.WorkloadConfigDetails> {
    return this.run((library) => library.describe("profile", id));
  }

  /** Also repairs drift, so `{}` repairs and changes nothing. */
  updateWorkloadConfig(
    id: string,
    changes: results.Changes<ComputeProfileInputs>,
  ): Promise<results.WorkloadConfigDetails> {
    return this.run((library) => library.update("profile", id, changes));
  }

  /** Succeeds if it is gone already. */
  deleteWorkloadConfig(id: string): Promise<void> {
    return this.run((library) => library.delete("profile", id));
  }

  getWorkloadConfigReferences(id: string): Promise<results.Reference[]> {
    return this.run((library) => library.references("profile", id));
  }

  listDataTargets(clusterId: string): Promise<results.DataTargetSummary[]> {
    return this.run((library) => library.list("target", clusterId));
  }

  createDataTarget(inputs: DataTargetInputs): Promise<results.DataTargetDetails> {
    return this.run((library) => library.create("target", inputs));
  }

  describeDataTarget(id: string): Promise<results.DataTargetDetails> {
    return this.run((library) => library.describe("target", id));
  }

  updateDataTarget(id: string, changes: results.Changes<DataTargetInputs>): Promise<results.DataTargetDetails> {
    return this.run((library) => library.update("target", id, changes));
  }

  deleteDataTarget(id: string): Promise<void> {
    return this.run((library) => library.delete("target", id));
  }

  getDataTargetReferences(id: string): Promise<results.Reference[]> {
    return this.run((library) => library.references("target", id));
  }

  listSecrets(clusterId: string): Promise<results.SecretSummary[]> {
    return this.run((library) => library.list("secret", clusterId));
  }

  createSecret(inputs: SecretInputs): Promise<results.SecretDetails> {
    return this.run((library) => library.create("secret", inputs));
  }

  describeSecret(id: string): Promise<results.SecretDetails> {
    return this.run((library) => library.describe("secret", id));
  }

  updateSecret(id: string, changes: results.Changes<SecretInputs>): Promise<results.SecretDetails> {
    return this.run((library) => library.update("secret", id, changes));
  }

  deleteSecret(id: string): Promise<void> {
    return this.run((library) => library.delete("secret", id));
  }

  getSecretReferences(id: string): Promise<results.Reference[]> {
    return this.run((library) => library.references("secret", id));
  }

  listJobs(clusterId: string): Promise<results.JobSummary[]> {
    return this.run((library) => library.list("job", clusterId));
  }

  createJob(inputs: JobInputs): Promise<results.JobDetails> {
    return this.run((library) => library.create("job", inputs));
  }

  describeJob(id: string): Promise<results.JobDetails> {
    return this.run((library) => library.describe("job", id));
  }

  updateJob(id: string, changes: results.Changes<JobInputs>): Promise<results.JobDetails> {
    return this.run((library) => library.update("job", id, changes));
  }

  deleteJob(id: string): Promise<void> {
    return this.run((library) => library.delete("job", id));
  }

  getJobReferences(id: string): Promise<results.Reference[]> {
    return this.run((library) => library.references("job", id));
  }

  listNotebooks(clusterId: string): Promise<results.NotebookSummary[]> {
    return this.run((library) => library.list("notebook", clusterId));
  }

  createNotebook(inputs: NotebookInputs): Promise<results.NotebookDetails> {
    return this.run((library) => library.create("notebook", inputs));
  }

  describeNotebook(id: string): Promise<results.NotebookDetails> {
    return this.run((library) => library.describe("notebook", id));
  }

  updateNotebook(id: string, changes: results.Changes<NotebookInputs>): Promise<results.NotebookDetails> {
    return this.run((library) => library.update("notebook", id, changes));
  }

  deleteNotebook(id: string): Promise<void> {
    return this.run((library) => library.delete("notebook", id));
  }

  getNotebookReferences(id: string): Promise<results.Reference[]> {
    return this.run((library) => library.references("notebook", id));
  }

  /** The clusters in one local folder, or on one EKS cluster. */
  listClusters(place: Pick<ClusterInputs, "local" | "eks">): Promise<results.ClusterSummary[]> {
    return this.run((library) => library.listClusters(place));
  }

  createCluster(inputs: ClusterInputs): Promise<results.ClusterDetails> {
    return this.run((library) => library.create("cluster", inputs));
  }

  describeCluster(id: string): Promise<results.ClusterDetails> {
    return this.run((library) => library.describe("cluster", id));
  }

  updateCluster(id: string, changes: results.Changes<ClusterInputs>): Promise<results.ClusterDetails> {
    return this.run((library) => library.update("cluster", id, changes));
  }

  deleteCluster(id: string): Promise<void> {
    return this.run((library) => library.delete("cluster", id));
  }

  getClusterReferences(id: string): Promise<results.Reference[]> {
    return this.run((library) => library.references("cluster", id));
  }

  /** Loads the implementation on first use, so that a Pulumi program that only declares resources starts quickly. */
  protected async run<T>(operation: (library: Library) => Promise<unknown>): Promise<T> {
    try {
      const { Library } = await import("./library");
      return (await operation(new Library(this.settings))) as T;
    } catch (error) {
      throw asSailError(error);
    }
  }
}
