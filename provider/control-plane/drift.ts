import type { Entry, Tagged } from "../backends/backend";
import { mapBounded } from "../backends/waiting";
import { hasCode } from "../model/errors";
import { formatId, type Id, isKey, sibling } from "../model/ids";
import { compareText, type Difference, same } from "../model/json";
import { type ObjectDrift, objectName, type ObjectRef, shownDifference } from "../model/objects";
import { nameOf, type ResourceRecord, type VaultEntry } from "../model/records";
import { descriptions, kinds } from "../model/resources";
import type { Kind } from "../model/types.generated";
import { survey } from "./reconcile";
import { recordDrift } from "./report";
import { clusterScene, notFound, sceneOf } from "./scenes";
import { openSweep, type Site } from "./site";
import { sealedInputs } from "./vault";

export interface DriftedObject extends ObjectRef {
  readonly status: ObjectDrift["status"];
  readonly widensAccess: boolean;
  readonly fields: readonly Difference[];
}

export interface DriftedResource {
  readonly type: string;
  readonly name: string;
  readonly id: string;
  /** What is wrong with its record. */
  readonly problems: readonly string[];
  readonly objects: readonly DriftedObject[];
}

/** An object that carries our tag, and that no record accounts for. */
export interface Stray extends ObjectRef {
  /** The id of the cluster that its tag names. */
  readonly cluster: string;
  readonly widensAccess: boolean;
}

export interface DriftReport {
  readonly cluster: string;
  readonly clean: boolean;
  readonly widensAccess: boolean;
  readonly checked: { readonly resources: number; readonly objects: number };
  readonly resources: readonly DriftedResource[];
  readonly strays: readonly Stray[];
  /** What the caller's rights left out. */
  readonly unchecked: readonly string[];
}

const AT_ONCE = 16;
const MAX_SWEEPS = 3;
const NO_SECRETS = "Tokens and stored secret inputs were not checked, since you may not read the cluster's Secrets.";

interface Examined {
  readonly drifted: DriftedResource;
  readonly compared: number;
  /** The names of all that the record accounts for, whether or not it should exist now. */
  readonly accounted: readonly string[];
}

async function recordsOf({ tables }: Site, { key }: Id<"cluster">): Promise<Entry<ResourceRecord>[]> {
  return (await Promise.all(kinds.map((kind) => tables.resources().list({ cluster: key, kind })))).flat();
}

/** By the id of the record that each belongs to. `undefined` if the caller may not read them. */
async function vaultOf({ tables }: Site, cluster: Id<"cluster">): Promise<Map<string, VaultEntry> | undefined> {
  try {
    const lists = await Promise.all(kinds.map((kind) => tables.vault.list({ cluster: cluster.key, kind })));
    return new Map(lists.flat().map(({ address, value }) => [formatId({ ...cluster, ...address }), value]));
  } catch (error) {
    if (hasCode(error, "kubernetes.forbidden")) return undefined;
    throw error;
  }
}

async function examine(
  site: Site,
  id: Id<Kind>,
  record: ResourceRecord,
  vault: ReadonlyMap<string, VaultEntry> | undefined,
): Promise<Examined> {
  const { backend } = site;
  const resource = { type: descriptions[id.kind].name, name: nameOf(record), id: formatId(id) };
  const scene = await sceneOf(site, id, record);
  const wanted = scene ? await backend.desired(scene) : [];
  const accounted = [...wanted, ...backend.owned(id)].map(objectName);
  if (!scene) {
    const problems = ["The record of its cluster is missing"];
    return { drifted: { ...resource, problems, objects: [] }, compared: 0, accounted };
  }
  const secrets = vault?.get(resource.id);
  const problems = recordDrift(scene, vault && { hasLostSealed: !sealedInputs(record, secrets), vault: secrets });
  const unknown = wanted.filter(({ state }) => state === undefined);
  if (unknown.length > 0) {
    const { reason = "" } = await backend.readiness(clusterScene(scene));
    problems.push(`${unknown.map(objectName).join(", ")} cannot be compared. ${reason}`.replace(/\.\s*$/, ""));
  }
  const objects = (await survey(site, id, wanted)).map(({ object, observed, drift }) => ({
    ...drift.object,
    status: drift.status,
    widensAccess: backend.widensAccess?.(drift, object.state, observed?.state) ?? false,
    fields: drift.differences.map(shownDifference),
  }));
  return { drifted: { ...resource, problems, objects }, compared: wanted.length - unknown.length, accounted };
}

/** Another cluster's objects are its own business, unless it has no record: then no other report would name them. */
async function straysAmong(
  site: Site,
  cluster: Id<"cluster">,
  tagged: readonly Tagged[],
  accounted: ReadonlySet<string>,
): Promise<Stray[]> {
  const idOf = (key: string): Id<"cluster"> => ({ ...cluster, cluster: key, key });
  const candidates = tagged.filter(({ object, partOf }) => !accounted.has(objectName(partOf ?? object)));
  const others = [...new Set(candidates.map((each) => each.cluster))].filter((key) => key !== cluster.key);
  const recorded = await mapBounded(others.filter(isKey), AT_ONCE, async (key) =>
    (await site.backend.records.get(idOf(key))) ? key : undefined,
  );
  return candidates
    .filter((each) => !recorded.includes(each.cluster))
    .map(({ object, cluster: key }) => ({
      ...object,
      cluster: formatId(idOf(key)),
      widensAccess: site.backend.widensAccess?.({ object, status: "unwanted", differences: [] }) ?? false,
    }));
}

async function sweep(site: Site, cluster: Id<"cluster">, entries: Entry<ResourceRecord>[]): Promise<DriftReport> {
  const examining = vaultOf(site, cluster).then(async (vault) => ({
    vault,
    all: await mapBounded(entries, AT_ONCE, ({ value }) =>
      examine(site, sibling(cluster, value.kind, value.key), value, vault),
    ),
  }));
  const [{ vault, all }, tagged = []] = await Promise.all([examining, site.backend.tagged?.(cluster)]);
  const ids = new Set(all.map(({ drifted }) => drifted.id));
  const strays = [
    ...(await straysAmong(site, cluster, tagged, new Set(all.flatMap(({ accounted }) => accounted)))),
    ...[...(vault?.keys() ?? [])]
      .filter((id) => !ids.has(id))
      .map((name) => ({ kind: "Stored secrets", name, cluster: formatId(cluster), widensAccess: false })),
  ].sort((one, other) => compareText(objectName(one), objectName(other)));
  if (entries.length === 0 && !strays.some((stray) => stray.cluster === formatId(cluster))) throw notFound(cluster);
  const resources = all.map(({ drifted }) => drifted).filter((one) => one.problems.length + one.objects.length > 0);
  return {
    cluster: formatId(cluster),
    clean: resources.length + strays.length === 0,
    widensAccess: [...resources.flatMap(({ objects }) => objects), ...strays].some((one) => one.widensAccess),
    checked: { resources: all.length, objects: all.reduce((sum, { compared }) => sum + compared, 0) },
    resources,
    strays,
    unchecked: vault ? [] : [NO_SECRETS],
  };
}

/**
 * Compares all the records of a cluster with the real objects. It changes nothing. A deployment that runs at the same
 * time looks like drift, so a sweep that found some is made again if the records have moved since.
 */
export async function detectDrift(direct: Site, cluster: Id<"cluster">): Promise<DriftReport> {
  const versionsOf = (entries: Entry[]): string[] => entries.map(({ address, version }) => `${address.key} ${version}`);
  for (let count = 1; ; count++) {
    const site = await openSweep(cluster, direct.settings);
    const entries = await recordsOf(site, cluster);
    const report = await sweep(site, cluster, entries);
    if (report.clean || count === MAX_SWEEPS) return report;
    if (same(versionsOf(entries), versionsOf(await recordsOf(direct, cluster)))) return report;
    direct.settings.progress("The records changed during the check, so it is made again.");
  }
}
