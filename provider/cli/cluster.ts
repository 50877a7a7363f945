import { ControlPlane } from "../control-plane";
import { quote, SailError } from "../model/errors";
import { parseId } from "../model/ids";
import { stackOptions } from "../model/settings/stack-config";
import type { CommonFlags } from "./flags";
import { note, warnOnce } from "./output";
import { clustersInStack, configOf, NAME_THE_CLUSTER } from "./stack";

/** The cluster that a command works on, and a control plane with the settings to reach it. */
export interface Cluster {
  readonly plane: ControlPlane;
  readonly clusterId: string;
  readonly isLocal: boolean;
}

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

/** The cluster that the flags, the environment or the stack name. It changes nothing. */
export async function findCluster(flags: CommonFlags): Promise<Cluster> {
  // What is typed on the command line wins over the environment.
  const given = flags.cluster ?? (flags.stack === undefined ? process.env.SAILCTL_CLUSTER || undefined : undefined);
  const isId = given !== undefined && /^(local|eks):/.test(given);
  const clusterId = isId ? given : await clusterInStack(flags.stack, given);
  const isLocal = parseId(clusterId, "cluster").location.type === "local";
  const usesStack = !isLocal && (!isId || flags.stack !== undefined);
  const options = usesStack ? stackOptions(await configOf(flags.stack), note) : { onProgress: note };
  return { plane: new ControlPlane({ ...options, onWarning: warnOnce }), clusterId, isLocal };
}

/** The same, and it starts a local gateway that has stopped. */
export async function openCluster(flags: CommonFlags): Promise<Cluster> {
  const cluster = await findCluster(flags);
  if (cluster.isLocal) await cluster.plane.startGateway(cluster.clusterId);
  return cluster;
}
