import { once } from "node:events";
import type { OpenAddress } from "../../../control-plane";
import { connectionIn, isOnEks, type JobProfileSummary } from "../../../model/job-outputs/format";
import {
  airflowConnection,
  asDotenv,
  asShell,
  type Variables,
  variablesOf,
} from "../../../model/job-outputs/variables";
import { LOOPBACK } from "../../../model/uris";
import { note, printJson } from "../../output";
import { directTo, warnOfProxy } from "../../proxy";
import { invalidFlags } from "../../flags";
import { savedProfile, type SourceFlags } from "../../saved-outputs";

export interface ConnectFlags extends SourceFlags {
  readonly format?: "shell" | "dotenv" | "json" | "airflow";
  readonly session?: string;
  readonly tunnel?: boolean;
  readonly port?: number;
}

async function open(name: string, flags: ConnectFlags, runsHere: boolean): Promise<[JobProfileSummary, OpenAddress]> {
  const saved = await savedProfile(name, flags);
  if (!saved) {
    const { plane, profile } = await (await import("../../cluster-profile")).clusterProfile(name, flags);
    const { session, tunnel, port } = flags;
    // Settings are printed to be kept, and a tunnel would end with this command.
    const direct = flags.format !== undefined && !tunnel && port === undefined;
    return [profile, await plane.connect(profile.id, { session, tunnel, port, direct })];
  }
  if (flags.tunnel || flags.port !== undefined) {
    throw invalidFlags(
      "A tunnel needs the cluster's credentials, which saved outputs lack.",
      "Use --cluster or --stack instead.",
    );
  }
  if (flags.session !== undefined && !/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(flags.session)) {
    throw invalidFlags("With saved outputs, a session cannot be looked up.", "Give --session its whole id.");
  }
  if (runsHere) await (await import("./gateway")).requireReachable(saved);
  const sparkRemote = `${saved.sparkRemote}${flags.session === undefined ? "" : `;session_id=${flags.session}`}`;
  return [saved, { sparkRemote, isTunnel: false, close: () => undefined }];
}

function print(
  profile: JobProfileSummary,
  { sparkRemote, isTunnel }: OpenAddress,
  { format, json }: ConnectFlags,
): void {
  const connection = connectionIn(sparkRemote);
  if (isOnEks(profile) && !isTunnel && !connection?.useSsl) note("This address works only inside the EKS cluster.");
  // Settings may be kept for another machine, which can have other routes. Only loopback is the same everywhere.
  const variables = (): Variables => ({
    ...variablesOf(sparkRemote, profile, note),
    ...(connection?.host === LOOPBACK && directTo(LOOPBACK)),
  });
  switch (format ?? (json ? "json" : undefined)) {
    case "shell":
      return console.log(asShell(variables()));
    case "dotenv":
      return console.log(asDotenv(variables()));
    case "airflow":
      return printJson(airflowConnection(sparkRemote, note));
    case "json":
      return printJson({ ...profile, sparkRemote, connection, isTunnel, env: variables() });
    case undefined:
      warnOfProxy(connection?.host);
      return console.log(sparkRemote);
  }
}

export async function connect(name: string, [command, ...args]: string[], flags: ConnectFlags): Promise<void> {
  if (command !== undefined && flags.format !== undefined) {
    throw invalidFlags("--format prints the settings instead of running a command.", "Give only one of the two.");
  }
  const [profile, address] = await open(name, flags, command !== undefined);
  try {
    if (command !== undefined) {
      process.exitCode = await (await import("./run-command")).runCommand(profile, address.sparkRemote, command, args);
      return;
    }
    print(profile, address, flags);
    if (!address.isTunnel) return;
    note("Forwarding this address to the cluster's gateway. Press Ctrl-C to stop.");
    await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  } finally {
    address.close();
  }
}
