import { hasCode } from "../../model/errors";
import type { EksLocation, Id } from "../../model/ids";
import type { ObjectRef, Observed, WantedObject } from "../../model/objects";
import type { Resolved, AnyResource, Resource } from "../../model/records";
import type { RuntimeRecord } from "../../model/runtimes/record";
import type { EksSettingsSpec, Kind, Readiness } from "../../model/types.generated";
import type { Backend, ResolveReason, DocumentStore } from "../backend";
import { gatewayBundle } from "../gateway-bundle";
import type { Settings } from "../../model/settings";
import { waitUntil } from "../../io/waiting";
import { authorizeProfiles } from "./authorize";
import { NodeGroupDriver } from "./aws/node-group";
import { PodIdentityDriver } from "./aws/pod-identity";
import { RoleDriver } from "./aws/iam/role";
import { AwsSession } from "./aws/session";
import { connect, type Connection, requireLive } from "./connection";
import { type Driver, KIND } from "./handler";
import { KubeDriver } from "./kube/handler";
import { clusterObjects, clusterRefs } from "./objects/cluster";
import { gatewayProblem } from "./gateway/status";
import { pruneGateway } from "./gateway/prune";
import type { NodeTemplate } from "./objects/nodes";
import { profileObjects, profileRefs } from "./objects/profile";
import { clusterReadiness, templateOf } from "./readiness";
import { resolveCluster, resolveProfile } from "./resolve";
import { engineLogs, runnerOutput } from "./gateway/log-client";
import { dialGateway } from "./gateway/tunnel";
import { storesOf } from "./stores";
import { widensAccess } from "./objects/access-drift";

export async function locateEks({ region, clusterName }: EksSettingsSpec, settings: Settings): Promise<EksLocation> {
  return { type: "eks", account: await (await AwsSession.open(settings, region)).account(), region, clusterName };
}

export async function openEks(location: EksLocation, settings: Settings): Promise<Backend> {
  return new EksBackend(await connect(location, settings));
}

export class EksBackend implements Backend {
  readonly location: EksLocation;
  readonly records: DocumentStore;
  readonly secretStore: DocumentStore;
  readonly widensAccess = widensAccess;

  constructor(protected readonly connection: Connection) {
    this.location = connection.location;
    ({ records: this.records, secretStore: this.secretStore } = storesOf(connection));
  }

  async resolve(
    draft: AnyResource,
    previous: Resolved[Kind] | undefined,
    occasion: ResolveReason,
  ): Promise<Resolved[Kind]> {
    if (draft.kind === "cluster")
      return resolveCluster(this.connection, draft, previous as Resolved["cluster"], occasion);
    if (draft.kind === "profile")
      return resolveProfile(this.connection, draft, previous as Resolved["profile"], occasion);
    return {};
  }

  authorize({ record }: Resource<"cluster">): Promise<void> {
    return authorizeProfiles(requireLive(this.connection).kube, record.spec.teams);
  }

  readiness(cluster: Resource<"cluster">): Promise<Readiness> {
    return clusterReadiness(this.connection, cluster);
  }

  async desired(resource: AnyResource): Promise<WantedObject[]> {
    const { location } = this;
    if (resource.kind === "cluster") return clusterObjects(resource, location, gatewayBundle());
    if (resource.kind !== "profile") return [];
    const live = requireLive(this.connection);
    const template = (await templateOf(live, resource))?.spec as NodeTemplate | undefined;
    return profileObjects(resource, { location, issuer: live.issuer, template });
  }

  owned(id: Id<Kind>): ObjectRef[] {
    if (id.kind === "cluster") return clusterRefs({ ...id, kind: "cluster" });
    return id.kind === "profile" ? profileRefs({ ...id, kind: "profile" }) : [];
  }

  async observe(id: Id<Kind>, object: ObjectRef): Promise<Observed | undefined> {
    return (await this.driverFor(object))?.observe(object, id);
  }

  async apply(id: Id<Kind>, object: WantedObject, observed: Observed | undefined): Promise<void> {
    requireLive(this.connection);
    await (await this.driverFor(object))?.apply(object, observed, id);
  }

  async remove(id: Id<Kind>, object: ObjectRef): Promise<void> {
    await (await this.driverFor(object))?.remove?.(object, id);
  }

  engineLogs(cluster: Id<"cluster">, runtime: RuntimeRecord, lines: number): ReturnType<typeof engineLogs> {
    return engineLogs(requireLive(this.connection).kube, cluster, runtime, lines);
  }

  runnerOutput(cluster: Id<"cluster">, runtime: RuntimeRecord, from: number): ReturnType<typeof runnerOutput> {
    return runnerOutput(requireLive(this.connection).kube, cluster, runtime, from);
  }

  dialGateway(cluster: Id<"cluster">, path?: string): ReturnType<typeof dialGateway> {
    return dialGateway(requireLive(this.connection).kube, cluster, path);
  }

  async finish(resource: AnyResource): Promise<void> {
    if (resource.kind !== "cluster") return;
    const { kube } = requireLive(this.connection);
    await pruneGateway(kube, resource.id, gatewayBundle());
    try {
      await waitUntil(this.connection.aws.settings, "", async () => {
        const problem = await gatewayProblem(kube, resource);
        return problem?.passing ? `the gateway: ${problem.reason}` : undefined;
      });
    } catch (error) {
      // A gateway that does not come up is no failure of the write. Readiness tells of it.
      if (!hasCode(error, "wait.timeout")) throw error;
    }
  }

  /** `undefined` for a Kubernetes object once the EKS cluster is gone, and the object with it. */
  private async driverFor({ kind }: ObjectRef): Promise<Driver | undefined> {
    const { aws, location, registry, live } = this.connection;
    switch (kind) {
      case KIND.role:
        return new RoleDriver(aws, location);
      case KIND.podIdentity:
        return new PodIdentityDriver(aws, location.clusterName);
      case KIND.nodeGroup:
        return new NodeGroupDriver(aws, location.clusterName);
      case KIND.bucket:
        return new (await import("./aws/bucket")).BucketDriver(aws, location);
      case KIND.database:
        return new (await import("./aws/database")).DatabaseDriver(aws);
      case KIND.image:
        return registry;
      default:
        return live && new KubeDriver(live.kube, aws.settings);
    }
  }
}
