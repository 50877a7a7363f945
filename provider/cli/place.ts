import { settingsFrom } from "../model/settings";
import { reviveGateway } from "../control-plane/reconcile/revive";
import { recordsNamed } from "../control-plane/records/lookup";
import { notFound } from "../resources/messages";
import { openContext, type ClusterContext } from "../control-plane/context";
import { stackSettings } from "../model/settings/stack-config";
import { quote, SailError } from "../model/errors";
import { clusterOf, formatId, type Id, parseId, sibling, tryParseId } from "../model/ids";
import { nameOf } from "../model/records";
import { descriptions } from "../resources";
import type { Kind } from "../model/types.generated";
import { note } from "./output";
import { clustersInStack, configOf, NAME_THE_CLUSTER } from "./stack";

export interface CommonFlags {
  readonly cluster?: string;
  readonly stack?: string;
  readonly json?: boolean;
}

/** The cluster that a command works on. */
export interface Place {
  readonly context: ClusterContext;
  readonly cluster: Id<"cluster">;
}

const NAMES_SHOWN = 20;

async function clusterInStack(stack: string | undefined, name: string | undefined): Promise<string> {
  const all = await clustersInStack(stack);
  const [first, ...others] = all.filter((cluster) => name === undefined || cluster.name === name);
  if (first && others.length === 0) return first.id;
  const choices = all.map((cluster) => quote(cluster.name ?? cluster.id)).join(", ");
  throw new SailError(first ? "cli.several_clusters" : "cli.no_cluster", {
    problem: first ? "The stack has several clusters." : `The stack has no cluster${name ? ` ${quote(name)}` : ""}.`,
    fix: choices ? `Pass --cluster with one of ${choices}.` : `Run \`pulumi up\` first. ${NAME_THE_CLUSTER}`,
  });
}

/** It changes nothing. */
export async function findPlace(flags: CommonFlags): Promise<Place> {
  // What is typed on the command line wins over the environment.
  const given = flags.cluster ?? (flags.stack === undefined ? process.env.SAILCTL_CLUSTER || undefined : undefined);
  const isId = given !== undefined && /^(local|eks):/.test(given);
  const cluster = parseId(isId ? given : await clusterInStack(flags.stack, given), "cluster");
  const usesStack = cluster.location.type === "eks" && (!isId || flags.stack !== undefined);
  const settings = usesStack
    ? stackSettings(await configOf(flags.stack), note)
    : settingsFrom({ onProgress: note }, "waitTimeout");
  return { context: await openContext(cluster.location, settings), cluster };
}

/** It also starts a local gateway that has stopped. */
export async function openPlace(flags: CommonFlags): Promise<Place> {
  const place = await findPlace(flags);
  await reviveGateway(place.context, place.cluster);
  return place;
}

/** Finds a resource of the cluster by its name or id. */
export async function findNamed<K extends Kind>({ context, cluster }: Place, kind: K, name: string): Promise<Id<K>> {
  const id = tryParseId(name);
  if (id && formatId(clusterOf(id)) === formatId(cluster)) return parseId(name, kind);
  const [found] = await recordsNamed(context, kind, cluster.key, name);
  if (found) return sibling(cluster, kind, found.key);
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
