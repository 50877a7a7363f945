import { randomUUID } from "node:crypto";
import { conflict, retryOnConflict, waitUntil } from "../../backends/waiting";
import { formatId, type Id } from "../../model/ids";
import { same } from "../../model/json";
import { compare, type ObjectDrift, objectName, type ObjectRef, type Observed, type Wanted } from "../../model/objects";
import type { Scene } from "../../model/records";
import type { Kind } from "../../model/types.generated";
import { requireScene } from "../records/lookup";
import type { Site } from "../context";

const MAX_ROUNDS = 8;
const LET_IT_GO = "Let its controller finish, then run the command again.";

export interface Finding {
  readonly object: Wanted;
  readonly observed: Observed | undefined;
  readonly drift: ObjectDrift;
}

/** Observes a record's objects and returns those that differ from `wanted`, in the order to fix them. Changes nothing. */
export async function survey({ backend }: Site, id: Id<Kind>, wanted: readonly Wanted[]): Promise<Finding[]> {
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

async function applyScene(site: Site, scene: Scene): Promise<void> {
  const { backend, settings } = site;
  const wanted = await backend.desired(scene);
  await retryOnConflict(async () => {
    let findings: Finding[] = [];
    // An object that is on its way out cannot be repaired, and a namespace takes its contents with it.
    await waitUntil(settings, LET_IT_GO, async () => {
      findings = await survey(site, scene.id, wanted);
      const leaving = findings.find(({ drift }) => drift.status === "terminating");
      return leaving && `the old ${objectName(leaving.object)} to finish being deleted`;
    });
    for (const { object, observed } of findings) {
      await (object.state ? backend.apply(scene.id, object, observed) : backend.remove(scene.id, object));
    }
  });
}

/** Waits until none of a record's objects is on its way out, and says whether any was. */
export async function awaitDepartures({ backend, settings }: Site, id: Id<Kind>): Promise<boolean> {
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

export async function tearDown({ backend }: Site, id: Id<Kind>): Promise<void> {
  for (const object of backend.owned(id)) await retryOnConflict(() => backend.remove(id, object));
}

/** The scene to apply now, or `undefined` if no object should exist. */
async function currentScene(site: Site, id: Id<Kind>): Promise<Scene | undefined> {
  const entry = await site.tables.resources().get(id);
  if (!entry || entry.value.deleting === "removing") return undefined;
  const scene = await requireScene(site, id, entry.value);
  if (id.kind === "cluster") return scene;
  const resolved = await site.backend.resolve(scene, entry.value.resolved, "inherited");
  if (same(resolved, entry.value.resolved)) return scene;
  const { value } = await site.tables
    .resources()
    .put(id, { ...entry.value, resolved, revision: randomUUID() }, entry.version);
  return { ...scene, record: value } as Scene;
}

function revisionsOf(scene: Scene | undefined): string[] {
  return scene ? [scene.record, scene.cluster, ...scene.referenced].map(({ revision }) => revision) : [];
}

/**
 * Makes the real objects match the records. Create, update, drift repair and crash recovery are all this.
 * It rereads the records afterwards and goes round again if they moved, so that of two writers at work on one role,
 * the slower does not leave it as it was wanted earlier.
 */
export async function converge(site: Site, id: Id<Kind>): Promise<Scene | undefined> {
  const read = (): Promise<Scene | undefined> => retryOnConflict(() => currentScene(site, id));
  let scene = await read();
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const applied = revisionsOf(scene);
    try {
      await (scene ? applyScene(site, scene) : tearDown(site, id));
    } catch (error) {
      // Another writer may have caused the failure, and what this one has made so far may no longer be wanted.
      const last = scene;
      scene = await read().catch(() => last);
      if (same(revisionsOf(scene), applied)) throw error;
      continue;
    }
    scene = await read();
    if (same(revisionsOf(scene), applied)) return scene;
  }
  throw conflict(formatId(id));
}
