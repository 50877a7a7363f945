import { sessionEnded } from "../../model/runtimes/stop-reasons";
import { quote, SailError } from "../../model/errors";
import { clusterOf, type Id } from "../../model/ids";
import type { Endpoint, ResourceRecord } from "../../model/records";
import { endingOf } from "../../model/runtimes/record";
import { sparkRemote } from "../../model/tokens";
import { reviveGateway } from "../reconcile/revive";
import { label, notFound } from "../records/lookup";
import { openTunnel } from "./tunnel";
import { findSession } from ".";
import type { Site } from "../context";

export interface ProfileAccess {
  readonly profile: ResourceRecord<"profile">;
  readonly endpoint: Endpoint;
  readonly token: string;
}

export interface ConnectOptions {
  /** Reaches this open session of the profile, rather than a new one. */
  readonly session?: string;
  /** Goes through the Kubernetes API even if the gateway has a hostname. */
  readonly tunnel?: boolean;
  /** The loopback port of a tunnel. Default: any free one. */
  readonly port?: number;
}

/** An address that works from this machine. */
export interface OpenAddress {
  readonly sparkRemote: string;
  /** Whether the address lasts only until `close`, or until this process ends. */
  readonly isTunnel: boolean;
  close(): void;
}

export async function accessTo(site: Site, id: Id<"profile">): Promise<ProfileAccess> {
  await reviveGateway(site, id);
  const [profile, cluster, vault] = await Promise.all([
    site.tables.resources<"profile">().get(id),
    site.tables.resources<"cluster">().get(clusterOf(id)),
    site.tables.vault.get(id),
  ]);
  if (!cluster) throw notFound(clusterOf(id));
  if (!profile) throw notFound(id);
  const token = vault?.value.token?.value;
  if (token) return { profile: profile.value, endpoint: cluster.value.resolved.endpoint, token };
  throw new SailError("record.secrets_lost", {
    problem: `The token of ${label(profile.value)} is missing.`,
    fix: "`pulumi up --refresh` makes a new one.",
  });
}

/** Clients take `session_id` as the id of the session that they create. */
export function remoteOf({ endpoint, token }: Omit<ProfileAccess, "profile">, sessionId: string | undefined): string {
  return `${sparkRemote(endpoint, token)}${sessionId === undefined ? "" : `;session_id=${sessionId}`}`;
}

async function openSessionId(site: Site, id: Id<"profile">, name: string): Promise<string> {
  const { runtime, session = runtime.sessions.at(-1) } = await findSession(site, clusterOf(id), name);
  const ending = session && endingOf(runtime, session);
  if (ending) throw sessionEnded(runtime, ending);
  if (session && runtime.group === id.key) return session.id;
  throw new SailError("session.not_found", {
    problem: `${quote(name)} belongs to the profile ${quote(runtime.profileName)}.`,
    fix: "Connect to that profile.",
  });
}

/** The `sparkRemote` of a profile. Unless `direct`, it is a tunnel if the gateway is reachable only inside its cluster. */
export async function connect(
  site: Site,
  id: Id<"profile">,
  options: ConnectOptions & { direct?: boolean } = {},
): Promise<OpenAddress> {
  const access = await accessTo(site, id);
  const sessionId = options.session === undefined ? undefined : await openSessionId(site, id, options.session);
  const dial = site.backend.dialGateway?.bind(site.backend, clusterOf(id));
  if (!dial || options.direct || (access.endpoint.useSsl && !options.tunnel)) {
    return { sparkRemote: remoteOf(access, sessionId), isTunnel: false, close: () => undefined };
  }
  const { port, close } = await openTunnel(dial, options.port, "session.invalid", site.settings);
  const endpoint = { host: "127.0.0.1", port, useSsl: false };
  return { sparkRemote: remoteOf({ ...access, endpoint }, sessionId), isTunnel: true, close };
}
