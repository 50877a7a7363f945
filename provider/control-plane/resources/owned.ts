import { clusterOf, type Id, type Owner } from "../../model/ids";
import type { Leftovers, Report } from "../../model/reports";
import type { Settings } from "../../model/settings";
import type { Kind } from "../../model/types.generated";
import { remove } from "../changes/remove";
import { type ClusterContext, openContext } from "../context";
import { refresh } from "../reconcile/refresh";
import { recordsNamed } from "../records/lookup";
import { create, update } from "./operations";

/** The operations of `ControlPlane` for resources that a Pulumi stack owns, and so has a claim on. */
export class OwnedResources {
  constructor(private readonly settings: Settings) {}

  create(kind: Kind, inputs: unknown, owner: Owner | undefined): Promise<Report> {
    return create(kind, inputs, this.settings, owner);
  }

  update(id: Id<Kind>, inputs: unknown, owner: Owner | undefined, claim: string): Promise<Report> {
    return update(id, inputs, this.settings, owner, claim);
  }

  /** `undefined` means that it is gone. */
  read(id: Id<Kind>): Promise<Report | Leftovers | undefined> {
    return refresh(id, this.settings);
  }

  /** A record that another create has claimed since is left alone. */
  async delete(id: Id<Kind>, claim: string): Promise<void> {
    await remove(await this.open(id), id, claim);
  }

  /** The stored inputs of the cluster that holds a resource. */
  async clusterInputs(id: Id<Kind>): Promise<object | undefined> {
    return (await (await this.open(id)).store.resources().get(clusterOf(id)))?.value.spec;
  }

  async isNameTaken(cluster: Id<"cluster">, kind: Kind, name: string): Promise<boolean> {
    return (await recordsNamed(await this.open(cluster), kind, cluster.key, name)).length > 0;
  }

  private open({ location }: Id): Promise<ClusterContext> {
    return openContext(location, this.settings);
  }
}
