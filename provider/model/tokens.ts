import { isKey } from "./ids";
import type { Endpoint } from "./records";

export const TOKEN_HEADER = "x-sail-token";

/** `sailctl connect` adds this to its command's address, with a random id. Clients send it with each call. */
export const COMMAND_HEADER = "x-sail-command";

/** The gateway's own gRPC method, which closes the sessions that were opened with the caller's command header. */
export const CLOSE_COMMAND_PATH = "/pulumi_sail.Gateway/CloseCommandSessions";

/** A token starts with its profile's key, so the gateway finds the profile without a search. */
export function formatToken(profileKey: string, secret: Buffer): string {
  return `${profileKey}.${secret.toString("base64url")}`;
}

export function profileKeyOf(token: string): string | undefined {
  const [key = "", secret] = token.split(".");
  return secret && isKey(key) ? key : undefined;
}

/** Clients force TLS when they see `token=`, so the token travels as a header that they know nothing of. */
export function sparkRemote({ host, port, useSsl }: Endpoint, token: string): string {
  return `sc://${host}:${port}/;${useSsl ? "use_ssl=true;" : ""}${TOKEN_HEADER}=${token}`;
}
