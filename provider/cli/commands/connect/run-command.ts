// The command of `sailctl connect PROFILE -- COMMAND`.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, quote, SailError } from "../../../model/errors";
import { connectionIn, type JobProfileSummary } from "../../../model/job-outputs/format";
import { shellWord, type Variables, variablesOf } from "../../../model/job-outputs/variables";
import { CLOSE_COMMAND_PATH, COMMAND_HEADER, TOKEN_HEADER } from "../../../model/tokens";
import type { Connection } from "../../../model/types.generated";
import { note } from "../../output";
import { directTo } from "../../proxy";
import { goesDirect, startGatewayIfLocal } from "./gateway";

const CLOSE_TIMEOUT_MS = 15_000;
const WATCH_GATEWAY_MS = 1000;
const OLD_GATEWAY = "The gateway is of an earlier release. `pulumi up` in its stack upgrades it.";

/** Returns the exit code that a shell would report. The signals stay caught, so that the sessions are still closed. */
async function runWith(variables: Variables, command: string, args: readonly string[]): Promise<number> {
  const child = spawn(command, args, { stdio: "inherit", env: { ...process.env, ...variables } });
  // A terminal sends these to the command too, which may well go on and still need the tunnel.
  for (const signal of ["SIGINT", "SIGQUIT"] as const)
    process.on(signal, () => process.stdin.isTTY || child.kill(signal));
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return code ?? 128 + constants.signals[signal];
  } catch (error) {
    throw new SailError("cli.command_failed", {
      problem: `${quote(command)} cannot be run: ${messageOf(error)}.`,
      fix: "Put a program and its arguments after --.",
    });
  }
}

/** Starts a laptop's gateway again whenever it stops during `work`, or the command would wait for it in silence. */
async function keepingGateway<T>(clusterId: string, work: Promise<T>): Promise<T> {
  const ended = new AbortController();
  const watch = async (): Promise<void> => {
    do await sleep(WATCH_GATEWAY_MS, undefined, { signal: ended.signal });
    while (await startGatewayIfLocal(clusterId));
  };
  watch().catch((error: unknown) => ended.signal.aborted || note(messageOf(error)));
  return work.finally(() => ended.abort());
}

/** It goes by the command's own route and token, so it needs no rights on the cluster. */
async function closeSessions({ host, port, token, useSsl }: Connection, id: string, isDirect: boolean): Promise<void> {
  const { Client, credentials, Metadata, status } = await import("@grpc/grpc-js");
  const security = useSsl ? credentials.createSsl() : credentials.createInsecure();
  const client = new Client(`${host}:${port}`, security, { "grpc.enable_http_proxy": isDirect ? 0 : 1 });
  const headers = new Metadata({ waitForReady: true });
  headers.set(TOKEN_HEADER, token);
  headers.set(COMMAND_HEADER, id);
  const asIs = (bytes: Buffer): Buffer => bytes;
  const options = { deadline: Date.now() + CLOSE_TIMEOUT_MS };
  await new Promise<void>((resolve, reject) => {
    client.makeUnaryRequest(CLOSE_COMMAND_PATH, asIs, asIs, Buffer.alloc(0), headers, options, (error) =>
      error ? reject(error.code === status.UNIMPLEMENTED ? new Error(OLD_GATEWAY) : error) : resolve(),
    );
  }).finally(() => client.close());
}

/** Runs a command on a profile, closes the sessions that it has left open, and returns its exit code. */
export async function runCommand(
  profile: JobProfileSummary,
  sparkRemote: string,
  command: string,
  args: readonly string[],
): Promise<number> {
  const connection = connectionIn(sparkRemote);
  if (!connection) throw new Error("A bug in pulumi-sail: it cannot read an address that it wrote.");
  const isDirect = await goesDirect(connection);
  const run = (address: string): Promise<number> => {
    const variables = { ...variablesOf(address, profile, note), ...(isDirect && directTo(connection.host)) };
    return keepingGateway(profile.clusterId, runWith(variables, command, args));
  };
  // This session was open before the command, and is meant to outlast it.
  if (sparkRemote.includes(";session_id=")) return run(sparkRemote);

  const id = randomUUID();
  const exitCode = await run(`${sparkRemote};${COMMAND_HEADER}=${id}`);
  await startGatewayIfLocal(profile.clusterId).catch((error: unknown) => note(messageOf(error)));
  await closeSessions(connection, id, isDirect).catch((error: unknown) => {
    note(`The command's sessions could not be closed: ${messageOf(error)}`);
    note(`They stay until they are idle. \`sailctl sessions list --profile ${shellWord(profile.name)}\` shows them.`);
  });
  return exitCode;
}
