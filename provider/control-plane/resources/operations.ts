// The three ways to write a resource of any kind. Each checks what it can, opens the cluster, and saves.
import { randomUUID } from "node:crypto";
import { type Id, type Owner, parseId } from "../../model/ids";
import type { Report } from "../../model/reports";
import type { Settings } from "../../model/settings";
import type { Kind } from "../../model/types.generated";
import { validInputs } from "../changes/inputs";
import { save } from "../changes/save";
import { locate, openContext } from "../context";

/** An inline profile must have been saved first. A program that calls the library is no `owner`. */
export async function create(kind: Kind, given: unknown, settings: Settings, owner?: Owner): Promise<Report> {
  // Pulumi's check has shown its resources' warnings already.
  const { inputs, files } = await validInputs(kind, given, settings, { warn: owner ? undefined : settings.progress });
  const location =
    kind === "cluster" ? await locate(inputs, owner, settings) : parseId(inputs.clusterId, "cluster").location;
  const declared = { inputs, files, owner, claim: randomUUID() };
  return save(await openContext(location, settings), { type: "create", kind, declared });
}

/** Makes a resource what its Pulumi owner declares. */
export async function update(
  id: Id<Kind>,
  given: unknown,
  settings: Settings,
  owner: Owner | undefined,
  claim: string,
): Promise<Report> {
  const declared = { ...(await validInputs(id.kind, given, settings)), owner, claim };
  return save(await openContext(id.location, settings), { type: "update", id, declared });
}

/** Changes some top-level inputs and keeps the rest. */
export async function patch(id: Id<Kind>, changes: Record<string, unknown>, settings: Settings): Promise<Report> {
  return save(await openContext(id.location, settings), { type: "patch", id, changes });
}
