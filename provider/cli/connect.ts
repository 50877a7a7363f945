import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { connect as openAddress, type ConnectOptions } from "../control-plane/session-address";
import { messageOf, quote, SailError } from "../model/errors";
import { note, printJson } from "./output";
import { type CommonFlags, findNamed, openPlace } from "./place";

export type ConnectFlags = CommonFlags & ConnectOptions;

/** Returns the exit code that a shell would report. */
async function runWith(sparkRemote: string, command: string, args: readonly string[]): Promise<number> {
  const child = spawn(command, args, { stdio: "inherit", env: { ...process.env, SPARK_REMOTE: sparkRemote } });
  // A terminal sends Ctrl-C to the command too, which may well go on and still need the tunnel.
  process.on("SIGINT", () => process.stdin.isTTY || child.kill("SIGINT"));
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

export async function connect(profile: string, [command, ...args]: string[], flags: ConnectFlags): Promise<void> {
  const place = await openPlace(flags);
  const address = await openAddress(place.site, await findNamed(place, "profile", profile), flags);
  const { sparkRemote, isTunnel } = address;
  try {
    if (command !== undefined) {
      process.exitCode = await runWith(sparkRemote, command, args);
      return;
    }
    if (flags.json) printJson({ sparkRemote, isTunnel });
    else console.log(sparkRemote);
    if (!isTunnel) return;
    note("Forwarding this address to the cluster's gateway. Press Ctrl-C to stop.");
    await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  } finally {
    address.close();
  }
}
