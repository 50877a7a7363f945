import { isKey } from "./ids";
import type { Endpoint } from "./records";

export const TOKEN_HEADER = "x-sail-token";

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
