import { checkContext } from "../../io/check-context";
import { type Id, parseId } from "../../model/ids";
import type { Settings } from "../../model/settings";
import { descriptions } from "../../resources";
import { requireValid } from "../../schema/check";
import { openContext } from "../context";
import { recordsNamed } from "../records/lookup";
import { create } from "./operations";

/**
 * Saves a profile that was written in place. One of the same name that no stack owns is made to match, so that
 * running the same program again works.
 */
export async function saveInlineProfile(given: object, settings: Settings): Promise<Id<"profile">> {
  const inputs = requireValid(descriptions.profile, given, checkContext(settings));
  const cluster = parseId(inputs.clusterId, "cluster");
  const context = await openContext(cluster.location, settings);
  const [existing] = await recordsNamed(context, "profile", cluster.key, String(inputs.name));
  const adopt = inputs.adopt === true || (existing !== undefined && !existing.owner);
  return parseId((await create("profile", { ...inputs, adopt }, settings)).id, "profile");
}
