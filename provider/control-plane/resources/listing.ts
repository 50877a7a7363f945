import { formatId, type Id, type Location, sibling } from "../../model/ids";
import { compareText } from "../../model/json";
import { nameOf, type ResourceRecord } from "../../model/records";
import { descriptions } from "../../resources";
import { isActive, type RuntimeRecord } from "../../model/runtimes/record";
import type { Kind } from "../../model/types.generated";
import type { Reference } from "./results";
import { isRuntimeOf, RUNNABLE } from "../runtimes/users";
import { clusterResource, dependentsOf, notFound } from "../records/lookup";
import type { ClusterContext } from "../context";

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
    RUNNABLE.includes(id.kind) ? activeIn(context, id.cluster, id.kind === "profile" ? id.key : undefined) : [],
  ]);
  if (!entry) throw notFound(id);
  const own = runtimes.filter((runtime) => isRuntimeOf(id, runtime));
  return [...dependents.map((record) => referenceTo(id, record)), ...own.map(runtimeReference)];
}

function summaryOf(location: Location, cluster: string, record: ResourceRecord): object {
  return {
    id: formatId({ location, cluster, kind: record.kind, key: record.key }),
    owner: record.owner,
    ...record.spec,
    ...("version" in descriptions[record.kind].outputs ? { version: record.version } : {}),
  };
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
  const isProfile = kind === "profile";
  const [all, active, readiness] = await Promise.all([
    dependentsOf(context, home),
    activeIn(context, home.cluster),
    isProfile ? context.backend.readiness(clusterResource({ id: home, cluster: cluster.value })) : undefined,
  ]);
  const records = all.filter((record) => record.kind === kind).sort(byName);
  return records.map((record) => {
    const users = all.filter(({ references }) => references.some((one) => one.kind === kind && one.key === record.key));
    const usedBy = [
      ...users.map((user) => referenceTo(home, user)),
      ...active.filter((runtime) => isRuntimeOf(record, runtime)).map(runtimeReference),
    ];
    return {
      ...summaryOf(home.location, home.cluster, record),
      ...(isProfile ? { workloadType: "sail", readiness } : {}),
      usedBy,
    };
  });
}
