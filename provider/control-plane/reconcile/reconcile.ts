import { randomUUID } from "node:crypto";
import { conflict, retryOnConflict, waitUntil } from "../../io/waiting";
import { formatId, type Id } from "../../model/ids";
import { same } from "../../model/json";
import {
  compare,
  type ObjectDrift,
  objectName,
  type ObjectRef,
  type Observed,
  type WantedObject,
} from "../../model/objects";
import type { AnyResource } from "../../model/records";
import type { Kind } from "../../model/types.generated";
import { requireResource } from "../records/lookup";
import type { ClusterContext } from "../context";

const MAX_ROUNDS = 8;
const LET_IT_GO = "Let its controller finish, then run the command again.";

export interface Finding {
  readonly object: WantedObject;
  readonly observed: Observed | undefined;
  readonly drift: ObjectDrift;
}

/** Observes a record's objects and returns those that differ from `wanted`, in the order to fix them. Changes nothing. */
export async function findDrift(
  { backend }: ClusterContext,
  id: Id<Kind>,
  wanted: readonly WantedObject[],
): Promise<Finding[]> {
  const names = new Set(wanted.map(objectName));
  const unwanted = backend.owned(id).filter((object) => !names.has(objectName(object)));
  const objects = [
    ...wanted.filter(({ state }) => state !== undefined),
    ...unwanted.map((object: ObjectRef) => ({ ...object, state: undefined })),
  ];
  const findings = await Promise.all(
    objects.map(async (object) => {
      const observed = await backend.observe(id, object);
      const drift = compare(object, object.state, observed);
      return drift ? [{ object, observed, drift }] : [];
    }),
  );
  return findings.flat();
}

async function applyResource(context: ClusterContext, resource: AnyResource): Promise<void> {
  const { backend, settings } = context;
  const wanted = await backend.desired(resource);
  await retryOnConflict(async () => {
    let findings: Finding[] = [];
    // An object that is on its way out cannot be repaired, and a namespace takes its contents with it.
    await waitUntil(settings, LET_IT_GO, async () => {
      findings = await findDrift(context, resource.id, wanted);
      const leaving = findings.find(({ drift }) => drift.status === "terminating");
      return leaving && `the old ${objectName(leaving.object)} to finish being deleted`;
    });
    for (const { object, observed } of findings) {
      await (object.state ? backend.apply(resource.id, object, observed) : backend.remove(resource.id, object));
    }
  });
}

/** Waits until none of a record's objects is on its way out, and says whether any was. */
export async function awaitDepartures({ backend, settings }: ClusterContext, id: Id<Kind>): Promise<boolean> {
  let hasWaited = false;
  for (const object of backend.owned(id)) {
    await waitUntil(settings, LET_IT_GO, async () => {
      if (!(await backend.observe(id, object))?.terminating) return undefined;
      hasWaited = true;
      return `the old ${objectName(object)} to finish being deleted`;
    });
  }
  return hasWaited;
}

export async function tearDown({ backend }: ClusterContext, id: Id<Kind>): Promise<void> {
  for (const object of backend.owned(id)) await retryOnConflict(() => backend.remove(id, object));
}

/** The scene to apply now, or `undefined` if no object should exist. */
async function currentResource(context: ClusterContext, id: Id<Kind>): Promise<AnyResource | undefined> {
  const entry = await context.store.resources().get(id);
  if (!entry || entry.value.deleting === "removing") return undefined;
  const resource = await requireResource(context, id, entry.value);
  if (id.kind === "cluster") return resource;
  const resolved = await context.backend.resolve(resource, entry.value.resolved, "inherited");
  if (same(resolved, entry.value.resolved)) return resource;
  const { value } = await context.store
    .resources()
    .put(id, { ...entry.value, resolved, revision: randomUUID() }, entry.version);
  return { ...resource, record: value } as AnyResource;
}

function revisionsOf(resource: AnyResource | undefined): string[] {
  return resource ? [resource.record, resource.cluster, ...resource.referenced].map(({ revision }) => revision) : [];
}

/**
 * Makes the real objects match the records. Create, update, drift repair and crash recovery are all this.
 * It rereads the records afterwards and goes round again if they moved, so that of two writers at work on one role,
 * the slower does not leave it as it was wanted earlier.
 */
export async function reconcile(context: ClusterContext, id: Id<Kind>): Promise<AnyResource | undefined> {
  const read = (): Promise<AnyResource | undefined> => retryOnConflict(() => currentResource(context, id));
  let resource = await read();
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const applied = revisionsOf(resource);
    try {
      await (resource ? applyResource(context, resource) : tearDown(context, id));
    } catch (error) {
      // Another writer may have caused the failure, and what this one has made so far may no longer be wanted.
      const last = resource;
      resource = await read().catch(() => last);
      if (same(revisionsOf(resource), applied)) throw error;
      continue;
    }
    resource = await read();
    if (same(revisionsOf(resource), applied)) return resource;
  }
  throw conflict(formatId(id));
}
