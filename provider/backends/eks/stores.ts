import type { Address } from "../../model/ids";
import { objectName } from "../../model/objects";
import type { Stored } from "../../model/records";
import type { DocumentStore, DocumentStores } from "../backend";
import type { Settings } from "../../model/settings";
import { waitUntil } from "../../io/waiting";
import { type Connection, requireLive } from "./connection";
import type { KubeClient } from "./kube/client";
import { KubeHandler } from "./kube/handler";
import { KubeStore, kubeStores } from "./kube/store";
import { namespaceObject } from "./objects/cluster";

/** A cluster's record is the first thing written, but its namespace must exist before it. */
class ConfigMapStore extends KubeStore {
  private readonly objects: KubeHandler;

  constructor(
    kube: KubeClient,
    private readonly settings: Settings,
  ) {
    super(kube, "ConfigMap");
    this.objects = new KubeHandler(kube, settings);
  }

  override async put(address: Address, value: Stored, version: string | undefined): Promise<string> {
    if (address.kind === "cluster" && version === undefined) {
      const namespace = namespaceObject(address);
      await waitUntil(this.settings, "Let Kubernetes finish, then run the command again.", async () => {
        const observed = await this.objects.observe(namespace);
        if (!observed) await this.objects.apply(namespace, undefined);
        return observed?.terminating ? `the old ${objectName(namespace)} to finish being deleted` : undefined;
      });
    }
    return super.put(address, value, version);
  }
}

export function storesOf(connection: Connection): DocumentStores {
  const { live, aws } = connection;
  if (live) return { ...kubeStores(live.kube), records: new ConfigMapStore(live.kube, aws.settings) };
  // The records went with the EKS cluster. What it left in IAM is found by id.
  const gone: DocumentStore = {
    get: () => Promise.resolve(undefined),
    list: () => Promise.resolve([]),
    put: (...args) => new KubeStore(requireLive(connection).kube, "ConfigMap").put(...args),
    delete: () => Promise.resolve(),
  };
  return { records: gone, secretStore: gone };
}
