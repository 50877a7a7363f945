import * as pulumi from "@pulumi/pulumi";
import { ControlPlane } from "../../provider/control-plane";
import { asSailError } from "../../provider/model/errors";
import { tryParseId } from "../../provider/model/ids";
import { member } from "../../provider/model/json";
import { followedInputs } from "../../provider/pulumi/wire";

/** The inputs of this program's clusters, by their `id` outputs. */
const declared = new WeakMap<object, Record<string, unknown>>();

function memberOf(input: unknown, key: string): pulumi.Output<unknown> {
  return pulumi.output(input as pulumi.Input<object>).apply((value) => member(value, key));
}

/**
 * Passing on the inputs of a cluster that a resource follows makes one `up` update both. The cluster's own outputs
 * would not do: a preview knows none of them while the cluster changes.
 */
export function followCluster(
  paths: Readonly<Record<string, string>> | undefined,
  clusterId: unknown,
): object | undefined {
  return followedInputs(paths, declared.get(clusterId as object) ?? {}, memberOf);
}

/** An unchanged `up` calls no hook that may do I/O, so it is the program that restarts a local gateway. */
async function startGateway(id: string): Promise<void> {
  if (tryParseId(id)?.location.type === "local") await new ControlPlane().startGateway(id);
}

export function noteCluster(cluster: pulumi.CustomResource, inputs: Record<string, unknown>): void {
  declared.set(cluster.id, inputs);
  if (pulumi.runtime.isDryRun()) return;
  cluster.id.apply((id) =>
    startGateway(id).catch((error: unknown) => pulumi.log.error(asSailError(error).message, cluster)),
  );
  memberOf(member(cluster, "readiness"), "reason").apply(async (reason) => {
    if (typeof reason === "string") await pulumi.log.warn(`Not ready: ${reason}`, cluster);
  });
}
