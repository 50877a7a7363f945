import { createHash, randomBytes } from "node:crypto";
import type { Address } from "../../model/ids";

/** It starts like its profile's key, so that a person can tell whose it is. */
export function newRuntimeKey(profileKey: string): string {
  return `${profileKey.replace(/-[0-9a-f]{10}$/, "").slice(0, 20)}-${randomBytes(4).toString("hex")}`;
}

export function hashToken(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

export function runtimeAddress(cluster: string, key: string): Address {
  return { cluster, kind: "runtime", key };
}

/** A runtime that has stopped moves here, which keeps the list of active ones short. */
export function historyAddress(cluster: string, key: string): Address {
  return { cluster, kind: "history", key };
}
