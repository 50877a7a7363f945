import { formatId, type Id, type Location, sibling } from "../../model/ids";
import { compareText, pick } from "../../model/json";
import { nameOf, type ResourceRecord } from "../../model/records";
import { isActive, type RuntimeRecord } from "../../model/runtimes/record";
import type { Kind } from "../../model/types.generated";
import { descriptions } from "../../resources";
import { notFound } from "../../resources/messages";
import { keysWhere } from "../../schema/inspect";
import type { ClusterContext } from "../context";
import { clusterResource, dependentsOf } from "../records/lookup";
import { isRuntimeOf } from "../runtimes/active";
import type { Reference } from "./results";

function referenceTo(home: Id, record: ResourceRecord): Reference {
  return {
    type: descriptions[record.kind].name,
    id: formatId(sibling(home, record.kind, record.key)),
    name: nameOf(record),
  };
}

function runtimeReference({ key }: { key: string }): Reference {
  return { type: "Runtime", id: key, name: key };
}

async function activeIn({ store }: ClusterContext, cluster: string, group?: string): Promise<RuntimeRecord[]> {
  return (await store.runtimes.list({ cluster, kind: "runtime", group })).map(({ value }) => value).filter(isActive);
}

/** What uses a resource: the records that refer to it and its active runtimes. */
export async function referencesTo(context: ClusterContext, id: Id<Kind>): Promise<Reference[]> {
  const [entry, dependents, runtimes] = await Promise.all([
    context.store.resources().get(id),
    dependentsOf(context, id),
    descriptions[id.kind].runtimes ? activeIn(context, id.cluster, id.kind === "profile" ? id.key : undefined) : [],
  ]);
  if (!entry) throw notFound(id);
  const own = runtimes.filter((runtime) => isRuntimeOf(id, runtime));
  return [...dependents.map((record) => referenceTo(id, record)), ...own.map(runtimeReference)];
}

function summaryOf(location: Location, cluster: string, { kind, key, owner, spec }: ResourceRecord): object {
  return { id: formatId({ location, cluster, kind, key }), owner, ...spec, ...descriptions[kind].constants };
}

function byName(one: ResourceRecord, other: ResourceRecord): number {
  return compareText(nameOf(one), nameOf(other));
}

export async function listClusters({ store, backend }: ClusterContext): Promise<object[]> {
  const records = (await store.resources().list({ kind: "cluster" })).map(({ value }) => value).sort(byName);
  return records.map((record) => summaryOf(backend.location, record.key, record));
}

/** All records of a kind in a cluster, with what uses each, in a fixed number of requests. It reads no secret. */
export async function listIn(
  context: ClusterContext,
  home: Id<"cluster">,
  kind: Exclude<Kind, "cluster">,
): Promise<object[]> {
  const cluster = await context.store.resources<"cluster">().get(home);
  if (!cluster) throw notFound(home);
  const description = descriptions[kind];
  const listed = keysWhere(description.outputs, (field) => field.listed);
  const [all, active, readiness] = await Promise.all([
    dependentsOf(context, home),
    activeIn(context, home.cluster),
    listed.includes("readiness")
      ? context.backend.readiness(clusterResource({ id: home, cluster: cluster.value }))
      : { ready: true },
  ]);
  const records = all.filter((record) => record.kind === kind).sort(byName);
  return records.map((record) => {
    const users = all.filter(({ references }) => references.some((one) => one.kind === kind && one.key === record.key));
    const usedBy = [
      ...users.map((user) => referenceTo(home, user)),
      ...active.filter((runtime) => isRuntimeOf(record, runtime)).map(runtimeReference),
    ];
    const resource = { kind, id: sibling(home, kind, record.key), record, cluster: cluster.value, referenced: [] };
    const outputs = listed.length > 0 ? description.outputsOf?.(resource, { readiness, token: "" }) : {};
    return { ...summaryOf(home.location, home.cluster, record), ...pick(outputs ?? {}, listed), usedBy };
  });
}
