import type { Settings } from "../../model/settings";
import { requireValid } from "../../schema/check";
import { keysWhere } from "../../schema/description";
import { refuse, SailError } from "../../model/errors";
import { formatId, type Id, type Location, parseId } from "../../model/ids";
import { isObject, omit, pick, plain } from "../../model/json";
import { descriptions } from "../../resources";
import type { Kind } from "../../model/types.generated";
import { currentOf } from "../reconcile/commit";
import { saveInlineProfile } from "./inline-profile";
import { readLocalFiles } from "./local-files";
import { listClusters, listIn, referencesTo } from "./listing";
import { amend, checkContext, create } from "./operations";
import { remove } from "../reconcile/remove";
import { inspect, type Report } from "./report";
import type { Reference } from "./results";
import { notFound } from "../records/lookup";
import { locate, openContext, type ClusterContext } from "../context";

/** Like Node's own warnings, each is given once in a process. */
const warned = new Set<string>();

/** The operations behind `ControlPlane`, for any kind. */
export class Library {
  constructor(private readonly settings: Settings) {}

  async create(kind: Kind, inputs: unknown): Promise<object> {
    const namesItsType = kind === "profile" && isObject(inputs) && inputs.workloadType === "sail";
    const given = namesItsType ? omit(inputs, ["workloadType"]) : inputs;
    return this.details(await create(kind, await this.withProfileSaved(kind, given), { settings: this.settings }));
  }

  async describe(kind: Kind, text: string): Promise<object> {
    const [context, id] = await this.open(kind, text);
    const found = await inspect(context, id);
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
    const id = parseId(text, kind);
    if (!isObject(changes.profile)) return this.details(await amend(id, changes, this.settings));
    const current = await currentOf(await openContext(id.location, this.settings), id);
    if (!current) throw notFound(id);
    const { profileId } = (await this.withProfileSaved(kind, {
      ...omit(current.inputs, ["profileId"]),
      ...changes,
    })) as { profileId: string };
    return this.details(await amend(id, { ...omit(changes, ["profile"]), profileId }, this.settings));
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
    return plain(await listClusters(await this.contextAt(await locate(inputs, undefined, this.settings))));
  }

  async open<K extends Kind>(kind: K, text: string): Promise<[ClusterContext, Id<K>]> {
    const id = parseId(text, kind);
    return [await this.contextAt(id.location), id];
  }

  /** A program that follows no progress must still learn that a list is not whole. */
  private contextAt(location: Location): Promise<ClusterContext> {
    return openContext(location, this.settings, (message) => {
      this.settings.progress(message);
      if (!warned.has(message)) process.emitWarning(message, "SailWarning");
      warned.add(message);
    });
  }

  private async withProfileSaved(kind: Kind, given: unknown): Promise<unknown> {
    if (!isObject(given) || !isObject(given.profile)) return given;
    // All of the workload is checked first, so that a mistake in it leaves no profile behind.
    const description = descriptions[kind];
    const inputs = requireValid(description, given, checkContext(this.settings));
    refuse(`${description.subject}.invalid`, (await readLocalFiles(description, inputs)).problems);
    const profile = { name: `${String(inputs.name)}-profile`, ...plain(given.profile), clusterId: inputs.clusterId };
    return { ...omit(given, ["profile"]), profileId: formatId(await saveInlineProfile(profile, this.settings)) };
  }

  private async details({ id, record, inputs, outputs }: Report): Promise<object> {
    const workloadType = record.kind === "profile" ? "sail" : undefined;
    const writeOnly = keysWhere(descriptions[record.kind].inputs.fields, (field) => field.writeOnly);
    const usedBy = await this.references(record.kind, id);
    return plain({
      id,
      owner: record.owner,
      workloadType,
      ...omit(inputs, ["adopt", ...writeOnly]),
      ...outputs,
      usedBy,
    });
  }
}
