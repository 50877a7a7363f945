import type { Entry, Tagged, Unreadable } from "../../backends/backend";
import { isUnreadable } from "../../backends/documents";
import { mapBounded } from "../../io/waiting";
import { hasCode, SailError } from "../../model/errors";
import { clusterOf, formatId, type Id, isKey, sibling } from "../../model/ids";
import { compareText, type Difference, same } from "../../model/json";
import { type ObjectDrift, objectName, type ObjectRef, shownDifference } from "../../model/objects";
import { nameOf, type ResourceRecord } from "../../model/records";
import type { Kind } from "../../model/types.generated";
import { descriptions } from "../../resources";
import { notFound } from "../../resources/messages";
import { type ClusterContext, openSnapshot } from "../context";
import { desiredObjects, findDrift, ownedObjects } from "../reconcile/objects";
import { recordDrift } from "../reconcile/report";
import { type ClusterRecords, recordsOf, resourcesOf } from "../records/cluster-records";
import { clusterResource, loadResource } from "../records/lookup";
import { sensitiveInputs } from "../records/secret-store";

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

/** A record that is damaged, or that a later release wrote. */
export interface UnreadableRecord {
  readonly kind: string;
  readonly key: string;
  readonly code: string;
  readonly problem: string;
  readonly fix: string;
}

export interface DriftReport {
  readonly cluster: string;
  readonly clean: boolean;
  readonly widensAccess: boolean;
  readonly checked: { readonly resources: number; readonly objects: number };
  readonly resources: readonly DriftedResource[];
  readonly strays: readonly Stray[];
  readonly unreadable: readonly UnreadableRecord[];
  /** What the caller's rights left out. */
  readonly unchecked: readonly string[];
}

const AT_ONCE = 16;
const MAX_PASSES = 3;
const NO_SECRETS = "Tokens and stored secret inputs were not checked, since you may not read the cluster's Secrets.";

interface Comparison {
  readonly drifted: DriftedResource;
  readonly compared: number;
  /** The names of all that the record accounts for, whether or not it should exist now. */
  readonly accounted: readonly string[];
}

function isAt({ kind, key }: Pick<Id, "kind" | "key">): (record: Entry | Unreadable) => boolean {
  return ({ address }) => address.kind === kind && address.key === key;
}

async function compareRecord(
  context: ClusterContext,
  id: Id<Kind>,
  record: ResourceRecord,
  { resources, secretStore }: ClusterRecords,
): Promise<Comparison> {
  const { backend } = context;
  const named = { type: descriptions[id.kind].name, name: nameOf(record), id: formatId(id) };
  const owned = ownedObjects(context, id).map(objectName);
  const uncompared = (problem: string): Comparison => ({
    drifted: { ...named, problems: [problem], objects: [] },
    compared: 0,
    accounted: owned,
  });
  const needed = [clusterOf(id), ...record.references].find((other) => resources.unreadable.some(isAt(other)));
  if (needed) return uncompared(`It cannot be compared until the ${needed.kind} ${needed.key} can be read`);
  const resource = await loadResource(context, id, record);
  if (!resource) return uncompared("The record of its cluster is missing");
  let wanted;
  try {
    wanted = await desiredObjects(context, resource);
  } catch (error) {
    // A record of the right shape may still hold a value that no release would have accepted.
    if (!(error instanceof SailError) || !hasCode(error, "value.invalid", "id.invalid")) throw error;
    return uncompared(`Its record, or one that it refers to, is damaged: ${error.problem.replace(/\.$/, "")}`);
  }
  const accounted = [...wanted.map(objectName), ...owned];
  const secrets = secretStore?.entries.find(isAt(id))?.value;
  const isKnown = secretStore && !secretStore.unreadable.some(isAt(id));
  const problems = recordDrift(
    resource,
    isKnown ? { hasLostSecrets: !sensitiveInputs(record, secrets), secrets } : undefined,
  );
  const unknown = wanted.filter(({ state }) => state === undefined);
  if (unknown.length > 0) {
    const { reason = "" } = await backend.readiness(clusterResource(resource));
    problems.push(`${unknown.map(objectName).join(", ")} cannot be compared. ${reason}`.replace(/\.\s*$/, ""));
  }
  const objects = (await findDrift(context, id, wanted)).map(({ object, observed, drift }) => ({
    ...drift.object,
    status: drift.status,
    widensAccess: backend.widensAccess?.(drift, object.state, observed?.state) ?? false,
    fields: drift.differences.map(shownDifference),
  }));
  return { drifted: { ...named, problems, objects }, compared: wanted.length - unknown.length, accounted };
}

async function hasRecord({ backend }: ClusterContext, id: Id): Promise<boolean> {
  try {
    return (await backend.records.get(id)) !== undefined;
  } catch (error) {
    if (isUnreadable(error)) return true;
    throw error;
  }
}

/** Another cluster's objects are its own business, unless it has no record: then no other report would name them. */
async function straysAmong(
  context: ClusterContext,
  cluster: Id<"cluster">,
  tagged: readonly Tagged[],
  accounted: ReadonlySet<string>,
): Promise<Stray[]> {
  const idOf = (key: string): Id<"cluster"> => ({ ...cluster, cluster: key, key });
  const candidates = tagged.filter(({ object, partOf }) => !accounted.has(objectName(partOf ?? object)));
  const others = [...new Set(candidates.map((each) => each.cluster))].filter((key) => key !== cluster.key);
  const recorded = await mapBounded(others.filter(isKey), AT_ONCE, async (key) =>
    (await hasRecord(context, idOf(key))) ? key : undefined,
  );
  return candidates
    .filter((each) => !recorded.includes(each.cluster))
    .map(({ object, cluster: key }) => ({
      ...object,
      cluster: formatId(idOf(key)),
      widensAccess: context.backend.widensAccess?.({ object, status: "unwanted", differences: [] }) ?? false,
    }));
}

async function reportOn(
  context: ClusterContext,
  cluster: Id<"cluster">,
  records: ClusterRecords,
): Promise<DriftReport> {
  const { resources: stored, secretStore, unreadable } = records;
  const [all, tagged = []] = await Promise.all([
    mapBounded(stored.entries, AT_ONCE, ({ value }) =>
      compareRecord(context, sibling(cluster, value.kind, value.key), value, records),
    ),
    context.backend.tagged?.(cluster),
  ]);
  const idOf = ({ address }: Entry | Unreadable): Id<Kind> => sibling(cluster, address.kind as Kind, address.key);
  // What an unreadable record may own is no stray, or the report would advise deleting it.
  const accounted = [
    ...all.flatMap((one) => one.accounted),
    ...stored.unreadable.flatMap((record) => ownedObjects(context, idOf(record))).map(objectName),
  ];
  const ids = new Set([...stored.entries, ...stored.unreadable].map((record) => formatId(idOf(record))));
  const strays = [
    ...(await straysAmong(context, cluster, tagged, new Set(accounted))),
    ...(secretStore?.entries ?? [])
      .map((entry) => formatId(idOf(entry)))
      .filter((id) => !ids.has(id))
      .map((name) => ({ kind: "Stored secrets", name, cluster: formatId(cluster), widensAccess: false })),
  ].sort((one, other) => compareText(objectName(one), objectName(other)));
  if (ids.size === 0 && !strays.some((stray) => stray.cluster === formatId(cluster))) throw notFound(cluster);
  const resources = all.map(({ drifted }) => drifted).filter((one) => one.problems.length + one.objects.length > 0);
  return {
    cluster: formatId(cluster),
    clean: resources.length + strays.length + unreadable.length === 0,
    widensAccess: [...resources.flatMap(({ objects }) => objects), ...strays].some((one) => one.widensAccess),
    checked: { resources: all.length, objects: all.reduce((sum, { compared }) => sum + compared, 0) },
    resources,
    strays,
    unreadable: unreadable.map(({ address: { kind, key }, error: { code, problem, fix } }) => ({
      kind,
      key,
      code,
      problem,
      fix,
    })),
    unchecked: secretStore ? [] : [NO_SECRETS],
  };
}

/**
 * Compares all the records of a cluster with the real objects. It changes nothing. A deployment that runs at the same
 * time looks like drift, so a pass that found some is made again if the records have moved since.
 */
export async function detectDrift(direct: ClusterContext, cluster: Id<"cluster">): Promise<DriftReport> {
  const versionsOf = (entries: Entry[]): string[] => entries.map(({ address, version }) => `${address.key} ${version}`);
  for (let count = 1; ; count++) {
    const context = await openSnapshot(cluster, direct.settings);
    const records = await recordsOf(context, cluster);
    const report = await reportOn(context, cluster, records);
    if (report.clean || count === MAX_PASSES) return report;
    if (same(versionsOf(records.resources.entries), versionsOf(await resourcesOf(direct, cluster)))) return report;
    direct.settings.progress("The records changed during the check, so it is made again.");
  }
}
