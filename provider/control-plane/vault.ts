import { randomBytes } from "node:crypto";
import type { Address } from "../model/ids";
import { same } from "../model/json";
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

export function tokenVersionOf({ spec }: ResourceRecord): number | undefined {
  return "tokenVersion" in spec ? Number(spec.tokenVersion) : undefined;
}

/**
 * Makes the vault fit a record that has just been written: it holds `values`, forgets those that they superseded,
 * and has the token that `tokenVersion` calls for.
 */
export async function settleVault(
  tables: Tables,
  address: Address,
  record: ResourceRecord,
  { values, superseded }: { values: Record<string, unknown>; superseded?: string },
): Promise<VaultEntry | undefined> {
  const { sealedId } = record;
  const version = tokenVersionOf(record);
  const entry = await tables.vault.mutate(address, (current = empty(address)) => {
    const kept = Object.entries(current.sealed).filter(
      ([id, { at }]) => id === sealedId || (id !== superseded && at > Date.now() - ABANDONED_MS),
    );
    const rotates = version !== undefined && current.token?.version !== version;
    const next = {
      ...current,
      sealed: { ...(sealedId ? { [sealedId]: { at: Date.now(), values } } : {}), ...Object.fromEntries(kept) },
      token: rotates ? { value: formatToken(address.key, randomBytes(32)), version } : current.token,
    };
    return same(next, current) ? undefined : next;
  });
  return entry?.value;
}
