import { quote, SailError } from "../../model/errors";
import { clusterOf, formatId, type Id, parseId, sibling, tryParseId } from "../../model/ids";
import { nameOf } from "../../model/records";
import type { Kind } from "../../model/types.generated";
import { descriptions, kinds } from "../../resources";
import { notFound } from "../../resources/messages";
import type { ClusterContext } from "../context";
import { recordsNamed } from "../records/lookup";

const NAMES_SHOWN = 20;

/** The id of a cluster's resource, given its name or that id. The error for an unknown name lists the known ones. */
export async function findId(
  context: ClusterContext,
  cluster: Id<"cluster">,
  kind: Kind,
  name: string,
): Promise<string> {
  const choices: string[] = kinds.filter((each) => each !== "cluster");
  if (!choices.includes(kind)) {
    const problem = `${quote(kind)} is not a kind of resource that a cluster holds.`;
    throw new SailError("id.invalid", { field: "kind", problem, fix: `Choose from ${choices.join(", ")}.` });
  }
  const id = tryParseId(name);
  if (id && formatId(clusterOf(id)) === formatId(cluster)) return formatId(parseId(name, kind));
  const [found] = await recordsNamed(context, kind, cluster.key, name);
  if (found) return formatId(sibling(cluster, kind, found.key));
  if (!(await context.store.resources().get(cluster))) throw notFound(cluster);
  const all = await context.store.resources().list({ cluster: cluster.key, kind });
  const names = all.map(({ value }) => quote(nameOf(value))).sort();
  const more = names.length > NAMES_SHOWN ? `, and ${names.length - NAMES_SHOWN} more` : "";
  throw new SailError(`${descriptions[kind].subject}.not_found`, {
    problem: `The cluster has no ${kind} ${quote(name)}.`,
    fix:
      names.length > 0
        ? `Choose from ${names.slice(0, NAMES_SHOWN).join(", ")}${more}.`
        : "Declare it, and run `pulumi up`.",
  });
}
