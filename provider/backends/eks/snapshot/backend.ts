import type { EksLocation, Id } from "../../../model/ids";
import type { ObjectRef, Observed } from "../../../model/objects";
import type { Resource } from "../../../model/records";
import type { Kind, Readiness } from "../../../model/types.generated";
import type { Backend, DocumentStore, Tagged } from "../../backend";
import type { Settings } from "../../../model/settings";
import { Remembered } from "../../../io/waiting";
import { PodIdentityHandler } from "../aws/pod-identity";
import { RoleHandler } from "../aws/iam/role";
import { EksBackend } from "../backend";
import { connect, type Connection } from "../connection";
import { KIND } from "../handler";
import type { KubeObject } from "../kube/kinds";
import { storesOf } from "../stores";
import { listedStore } from "./kube";
import { type Lists, listsOf } from "./lists";
import { fromListOrGet } from "./cache";
import { taggedObjects } from "./tagged";

export async function snapshotEks(location: EksLocation, clusterKey: string, settings: Settings): Promise<Backend> {
  const connection = await connect(location, settings);
  const lists = listsOf(connection);
  const { kube } = lists;
  const shared = new Remembered<KubeObject | undefined>();
  const live = connection.live &&
    kube && {
      ...connection.live,
      kube,
      readShared: (kind: string, name: string) => shared.get(`${kind}/${name}`, () => kube.get({ kind, name })),
    };
  return new SnapshotBackend({ ...connection, live }, lists, clusterKey);
}

/** Observes the same objects in the same form as `EksBackend`, from a few lists. It never asks twice. */
class SnapshotBackend extends EksBackend {
  override readonly records: DocumentStore;
  override readonly secretStore: DocumentStore;
  private readonly images = new Remembered<Observed | undefined>();
  private readonly readinesses = new Remembered<Readiness>();

  constructor(
    connection: Connection,
    private readonly lists: Lists,
    clusterKey: string,
  ) {
    super(connection);
    const { records, secretStore } = storesOf(connection);
    this.records = listedStore(records, clusterKey);
    this.secretStore = listedStore(secretStore, clusterKey);
  }

  override readiness(cluster: Resource<"cluster">): Promise<Readiness> {
    return this.readinesses.get(cluster.id.key, () => super.readiness(cluster));
  }

  override observe(id: Id<Kind>, object: ObjectRef): Promise<Observed | undefined> {
    const { aws, location } = this.connection;
    const ask = (): Promise<Observed | undefined> => super.observe(id, object);
    switch (object.kind) {
      case KIND.image:
        return this.images.get(object.name, ask);
      case KIND.role:
        return fromListOrGet(
          this.lists.roleDetails(),
          (all) => {
            const facts = all.get(object.name);
            return facts ? new RoleHandler(aws, location).observedFrom(facts, object, id) : ask();
          },
          ask,
        );
      case KIND.podIdentity:
        return fromListOrGet(
          this.lists.associations(),
          (all) =>
            new PodIdentityHandler(aws, location.clusterName).observeAmong(
              all.get(object.namespace ?? "") ?? [],
              object,
            ),
          ask,
        );
      default:
        return ask();
    }
  }

  tagged(cluster: Id<"cluster">): Promise<Tagged[]> {
    return taggedObjects(this.connection, this.lists, cluster);
  }
}
