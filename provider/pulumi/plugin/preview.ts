import { isWithin, mapValues, omit, plain, UNKNOWN } from "../../model/json";
import type { Kind } from "../../model/types.generated";
import { descriptions } from "../../resources";
import { writeOnlyKeys } from "../../schema/inspect";
import { type Properties, secret } from "../wire";

/** The state that a create or, given its diff, an update will leave, as far as it is known beforehand. */
export function previewState(
  kind: Kind,
  news: Properties,
  update?: { olds: Properties; changed: string[] },
): Properties {
  const { inputs, outputs } = descriptions[kind];
  const expected = mapValues(omit(outputs, ["drift"]), (_field, key) => {
    const causes = outputs[key]?.changesWith?.map((cause) => (cause === "clusterInputs" ? "__cluster" : cause));
    // A create that did not finish has left no outputs.
    const isKept =
      update &&
      causes &&
      !update.changed.some((path) => causes.some((cause) => isWithin(path, cause))) &&
      (key in update.olds || !update.changed.includes("drift"));
    if (!isKept) return UNKNOWN;
    return outputs[key]?.secret ? secret(update.olds[key]) : update.olds[key];
  });
  // An inline profile keeps its id for as long as it stays inline.
  const inline = "profile" in news ? { profileId: update?.olds.profile ? update.olds.profileId : UNKNOWN } : {};
  return plain({ ...omit(news, writeOnlyKeys(inputs)), ...inline, ...expected, drift: [] });
}
