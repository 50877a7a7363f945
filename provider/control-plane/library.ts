import type { Settings } from "../backends/settings";
import { requireValid } from "../model/check";
import { SailError } from "../model/errors";
import { type Id, parseId } from "../model/ids";
import { isObject, omit, pick, plain } from "../model/json";
import { descriptions } from "../model/resources";
import type { Kind } from "../model/types.generated";
import { listClusters, listIn, referencesTo } from "./listing";
import { amend, checkContext, create } from "./operations";
import { remove } from "./remove";
import { inspect, type Report } from "./report";
import type { Reference } from "./results";
import { notFound } from "./scenes";
import { locate, openSite, type Site } from "./site";

/** The operations behind `ControlPlane`, for any kind. */
export class Library {
  constructor(private readonly settings: Settings) {}

  async create(kind: Kind, inputs: unknown): Promise<object> {
    const namesItsType = kind === "profile" && isObject(inputs) && inputs.workloadType === "sail";
    const given = namesItsType ? omit(inputs, ["workloadType"]) : inputs;
    return this.details(await create(kind, given, { settings: this.settings }));
  }

  async describe(kind: Kind, text: string): Promise<object> {
    const [site, id] = await this.open(kind, text);
    const found = await inspect(site, id);
    if (!found || !("record" in found)) throw notFound(id);
    return this.details(found);
  }

  async update(kind: Kind, text: string, changes: unknown): Promise<object> {
    if (!isObject(changes)) {
      const problem = "The changes are not an object.";
      throw new SailError(`${descriptions[kind].subject}.invalid`, {
        problem,
        fix: "Pass the id, then the inputs to change.",
      });
    }
    return this.details(await amend(parseId(text, kind), changes, this.settings));
  }

  async delete(kind: Kind, text: string): Promise<void> {
    await remove(...(await this.open(kind, text)));
  }

  async references(kind: Kind, text: string): Promise<Reference[]> {
    return referencesTo(...(await this.open(kind, text)));
  }

  async list(kind: Exclude<Kind, "cluster">, clusterId: string): Promise<object[]> {
    return plain(await listIn(...(await this.open("cluster", clusterId)), kind));
  }

  async listClusters(place: object): Promise<object[]> {
    const given = { name: "any", ...pick(place ?? {}, ["local", "eks"]) };
    const inputs = requireValid(descriptions.cluster, given, checkContext(this.settings));
    return plain(await listClusters(await openSite(await locate(inputs, undefined, this.settings), this.settings)));
  }

  async open<K extends Kind>(kind: K, text: string): Promise<[Site, Id<K>]> {
    const id = parseId(text, kind);
    return [await openSite(id.location, this.settings), id];
  }

  private async details({ id, record, inputs, outputs }: Report): Promise<object> {
    const workloadType = record.kind === "profile" ? "sail" : undefined;
    const usedBy = await this.references(record.kind, id);
    return plain({ id, owner: record.owner, workloadType, ...omit(inputs, ["adopt"]), ...outputs, usedBy });
  }
}
