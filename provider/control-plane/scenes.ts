import { quote, SailError } from "../model/errors";
import { clusterOf, formatId, type Id, sibling } from "../model/ids";
import { nameOf, type ResourceRecord, type Scene, type SceneOf } from "../model/records";
import { descriptions, kinds } from "../model/resources";
import type { Kind } from "../model/types.generated";
import type { Site } from "./site";

/** Up to this many references are fetched one by one. More are cheaper as one list. */
const FEW = 4;

/** A record in words: `ComputeProfile "etl"`. */
export function label(record: ResourceRecord): string {
  return `${descriptions[record.kind].name} ${quote(nameOf(record))}`;
}

export function notFound(id: Id, field?: string): SailError {
  const { name = id.kind, subject = id.kind } = Object.values(descriptions).find(({ kind }) => kind === id.kind) ?? {};
  return new SailError(`${subject}.not_found`, {
    field,
    problem: `There is no ${name} with the id ${quote(formatId(id))}.`,
    fix: "Check the id. If its record was deleted by hand, `pulumi up --refresh` in its stack brings it back.",
  });
}

async function referencedBy({ tables }: Site, id: Id, { references }: ResourceRecord): Promise<ResourceRecord[]> {
  const table = tables.resources();
  const found =
    references.length <= FEW
      ? await Promise.all(references.map(({ kind, key }) => table.get(sibling(id, kind, key))))
      : (
          await Promise.all(
            [...new Set(references.map(({ kind }) => kind))].map((kind) => table.list({ cluster: id.cluster, kind })),
          )
        ).flat();
  return references.flatMap(({ kind, key }) =>
    found.flatMap((entry) => (entry?.value.kind === kind && entry.value.key === key ? [entry.value] : [])),
  );
}

/**
 * Reads all that a record's objects depend on. `undefined` means that its cluster's record is gone.
 * With a `draft` of another record, it is the scene as it would be once that is written.
 */
export async function sceneOf(
  site: Site,
  id: Id<Kind>,
  record: ResourceRecord,
  draft?: ResourceRecord,
): Promise<Scene | undefined> {
  const known = [record, draft].find((each) => each?.kind === "cluster");
  const [cluster, stored] = await Promise.all([
    known ? { value: known } : site.tables.resources<"cluster">().get(clusterOf(id)),
    referencedBy(site, id, record),
  ]);
  const referenced = stored.map((other) => (other.kind === draft?.kind && other.key === draft.key ? draft : other));
  return cluster && ({ kind: id.kind, id, record, cluster: cluster.value, referenced } as Scene);
}

export async function requireScene(
  site: Site,
  id: Id<Kind>,
  record: ResourceRecord,
  draft?: ResourceRecord,
): Promise<Scene> {
  const scene = await sceneOf(site, id, record, draft);
  if (!scene) throw notFound(clusterOf(id), "clusterId");
  return scene;
}

export function clusterScene({ id, cluster }: Pick<Scene, "id" | "cluster">): SceneOf<"cluster"> {
  return { kind: "cluster", id: clusterOf(id), record: cluster, cluster, referenced: [] };
}

/** The records that refer to this one. For a cluster, that is all that it holds. */
export async function dependentsOf({ tables }: Site, id: Id<Kind>): Promise<ResourceRecord[]> {
  // Kinds are listed so that each refers only to earlier ones.
  const later = kinds.slice(kinds.indexOf(id.kind) + 1);
  const lists = await Promise.all(later.map((kind) => tables.resources().list({ cluster: id.cluster, kind })));
  const refersToIt = ({ references }: ResourceRecord): boolean =>
    id.kind === "cluster" || references.some(({ kind, key }) => kind === id.kind && key === id.key);
  return lists.flatMap((entries) => entries.map(({ value }) => value)).filter(refersToIt);
}

/** The records of one kind and name. Clusters share names across a location, and the rest within their cluster. */
export async function namesakes(
  { tables }: Site,
  kind: Kind,
  cluster: string | undefined,
  name: string,
): Promise<ResourceRecord[]> {
  const entries = await tables
    .resources()
    .list({ cluster: kind === "cluster" ? undefined : cluster, kind, group: name });
  return entries.map(({ value }) => value).filter((record) => nameOf(record) === name);
}
