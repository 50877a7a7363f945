import { keysWhere } from "../../schema/description";
import { isWithin, mapValues, omit, plain, UNKNOWN } from "../../model/json";
import { descriptions } from "../../resources";
import type { Kind, Outputs } from "../../model/types.generated";
import { type Properties, secret } from "../wire";

/** The paths of a diff that can change an output. `any` is for what an update looks up or counts afresh. */
type Causes = readonly string[] | "any";

const ADDRESS = ["tokenVersion", "__cluster", "drift"];
const OWNER_POLICY = ["uri", "access", "kmsKeyArn", "accountId", "drift"];

const CAUSES: { [K in Kind]: Record<Exclude<keyof Outputs[K], "drift">, Causes> } = {
  cluster: {
    readiness: "any",
    // A local gateway that has stopped may find its port taken.
    endpoint: ["gateway", "drift"],
    workspaceUri: ["workspaceBucket", "drift"],
    glueDatabase: [],
    namespace: [],
  },
  target: { bucketPolicy: OWNER_POLICY, keyPolicy: OWNER_POLICY },
  secret: { version: "any" },
  profile: { sparkRemote: ADDRESS, connection: ADDRESS, readiness: "any", roleArn: [], imageDigest: "any" },
  job: { version: "any" },
  notebook: {},
};

/** The state that a create or, given its diff, an update will leave, as far as it is known beforehand. */
export function previewState(
  kind: Kind,
  news: Properties,
  update?: { olds: Properties; changed: string[] },
): Properties {
  const { inputs, outputs } = descriptions[kind];
  const expected = mapValues(CAUSES[kind], (value, key) => {
    const causes = value as Causes;
    const mayChange = (path: string): boolean => causes === "any" || causes.some((cause) => isWithin(path, cause));
    // A create that did not finish has left no outputs.
    const isKept =
      update &&
      causes !== "any" &&
      !update.changed.some(mayChange) &&
      (key in update.olds || !update.changed.includes("drift"));
    if (!isKept) return UNKNOWN;
    return outputs[key]?.secret ? secret(update.olds[key]) : update.olds[key];
  });
  const writeOnly = keysWhere(inputs.fields, (field) => field.writeOnly);
  // An inline profile keeps its id for as long as it stays inline.
  const inline = "profile" in news ? { profileId: update?.olds.profile ? update.olds.profileId : UNKNOWN } : {};
  return plain({ ...omit(news, writeOnly), ...inline, ...expected, drift: [] });
}
