import { randomBytes, randomUUID } from "node:crypto";
import type { Address } from "../model/ids";
import { omit } from "../model/json";
import { FORMAT, type ResourceRecord, type VaultEntry } from "../model/records";
import { formatToken } from "../model/tokens";
import type { Tables } from "./tables";

/** Staged values that no record came to use are those of a writer that died. A live one commits within seconds. */
const ABANDONED_MS = 60 * 60_000;

function empty({ key }: Address): VaultEntry {
  return { format: FORMAT, group: key, sealed: {} };
}

/** The sealed inputs of a record. `undefined` means that it has some, and that the vault has lost them. */
export function sealedInputs(
  record: Pick<ResourceRecord, "sealedId">,
  vault: VaultEntry | undefined,
): Record<string, unknown> | undefined {
  return record.sealedId === undefined ? {} : vault?.sealed[record.sealedId]?.values;
}

export function newSealedId(): string {
  return randomUUID();
}

/** Stores values beside those in use. They take effect when a record names their id. */
export async function stageSealed(
  tables: Tables,
  address: Address,
  id: string,
  values: Record<string, unknown>,
): Promise<void> {
  await tables.vault.mutate(address, (current = empty(address)) => ({
    ...current,
    sealed: { ...current.sealed, [id]: { at: Date.now(), values } },
  }));
}

/** Forgets the values that `record` has superseded, and gives it the token that its `tokenVersion` calls for. */
export async function settleVault(
  tables: Tables,
  address: Address,
  record: ResourceRecord,
  superseded?: string,
): Promise<void> {
  const version = "tokenVersion" in record.spec ? Number(record.spec.tokenVersion) : undefined;
  await tables.vault.mutate(address, (current = empty(address)) => {
    const stale = Object.entries(current.sealed)
      .filter(([id, { at }]) => id !== record.sealedId && (id === superseded || at < Date.now() - ABANDONED_MS))
      .map(([id]) => id);
    const rotates = version !== undefined && current.token?.version !== version;
    if (stale.length === 0 && !rotates) return undefined;
    return {
      ...current,
      sealed: omit(current.sealed, stale) as VaultEntry["sealed"],
      token: rotates ? { value: formatToken(address.key, randomBytes(32)), version } : current.token,
    };
  });
}
