import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { messageOf, SailError } from "../model/errors";
import { tryParseId } from "../model/ids";
import { connectionIn, type JobProfile } from "../model/job-outputs";

const TIMEOUT_SECONDS = 10;

/** Why nothing answers at an address, if nothing does. */
async function failureAt(host: string, port: number): Promise<string | undefined> {
  const socket = net.connect({ host, port, timeout: TIMEOUT_SECONDS * 1000 });
  socket.once("timeout", () => socket.destroy(new Error(`no answer in ${TIMEOUT_SECONDS} seconds`)));
  try {
    await once(socket, "connect");
    return undefined;
  } catch (error) {
    return messageOf(error);
  } finally {
    socket.destroy();
  }
}

/** PySpark retries a dead address for ten minutes and says nothing, so it is tried here first. */
export async function requireReachable({ sparkRemote, clusterId, connection }: JobProfile): Promise<void> {
  const { host, port, useSsl } = connectionIn(sparkRemote) ?? connection;
  const location = tryParseId(clusterId)?.location;
  const isLocal = location?.type === "local";
  // gRPC goes through a proxy that these name, and that may reach what this machine cannot.
  if (!isLocal && ["grpc_proxy", "https_proxy", "http_proxy"].some((name) => process.env[name])) return;
  let failure = await failureAt(host, port);
  if (failure !== undefined && isLocal && fs.existsSync(location.dir)) {
    await (await import("./place")).openPlace({ cluster: clusterId });
    failure = await failureAt(host, port);
  }
  if (failure === undefined) return;
  throw new SailError("cli.unreachable", {
    problem: `The gateway at ${host}:${port} cannot be reached: ${failure}.`,
    fix: isLocal
      ? "A local cluster answers only on its own machine. If this is that one, run `pulumi up` and save the outputs again."
      : useSsl
        ? "Check this machine's DNS and its route to the cluster's network."
        : "This address works only inside the EKS cluster. From outside, use --cluster or --stack, which open a tunnel.",
  });
}
