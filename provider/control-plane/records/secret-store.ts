import { randomBytes } from "node:crypto";
import { retryOnConflict } from "../../backends/waiting";
import type { Address } from "../../model/ids";
import { omit, same } from "../../model/json";
import { FORMAT, type ResourceRecord, type Sealed, type VaultEntry } from "../../model/records";
import { formatToken } from "../../model/tokens";
import type { Tables } from "./record-store";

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
  staged: Omit<Sealed, "at">,
): Promise<void> {
  await tables.vault.mutate(address, (current = empty(address)) => ({
    ...current,
    sealed: { ...current.sealed, [id]: { at: Date.now(), ...staged } },
  }));
}

/** Takes back what a write that lost a race has stored: its own values, or if the record is gone, everything. */
export function withdrawSealed(tables: Tables, address: Address, id: string | undefined): Promise<void> {
  return retryOnConflict(async () => {
    const entry = await tables.vault.get(address);
    if (!entry) return;
    const record = (await tables.resources().get(address))?.value;
    if (!record) return tables.vault.delete(address, entry.version);
    if (id === undefined || id === record.sealedId || !entry.value.sealed[id]) return;
    const sealed = omit(entry.value.sealed, [id]) as VaultEntry["sealed"];
    await tables.vault.put(address, { ...entry.value, sealed }, entry.version);
  });
}

export function tokenVersionOf({ spec }: ResourceRecord): number | undefined {
  return "tokenVersion" in spec ? Number(spec.tokenVersion) : undefined;
}

/** `values` are the record's sealed inputs. Without them, those of every version are left as they are. */
function fitted(vault: VaultEntry, record: ResourceRecord, values: Record<string, unknown> | undefined): VaultEntry {
  const { sealedId, revision, key } = record;
  const version = tokenVersionOf(record);
  const rotates = version !== undefined && vault.token?.version !== version;
  const token = rotates ? { value: formatToken(key, randomBytes(32)), version } : vault.token;
  if (!values) return { ...vault, token };
  const kept = Object.entries(vault.sealed).filter(
    ([id, { at, base }]) => id === sealedId || (base === revision && at > Date.now() - ABANDONED_MS),
  );
  const own = sealedId ? { [sealedId]: { at: Date.now(), values } } : {};
  return { ...vault, token, sealed: { ...own, ...Object.fromEntries(kept) } };
}

/**
 * Makes the vault fit a record that has just been written: it holds `values`, forgets all that no write can still
 * commit, and has the token that `tokenVersion` calls for.
 */
export function settleVault(
  tables: Tables,
  address: Address,
  written: ResourceRecord,
  values: Record<string, unknown>,
): Promise<VaultEntry | undefined> {
  return retryOnConflict(async () => {
    const entry = await tables.vault.get(address);
    const current = entry?.value ?? empty(address);
    let next = fitted(current, written, values);
    if (entry && !same(next, current)) {
      // Read after the vault, so that a slow writer brings back neither an old secret nor an old token.
      const latest = (await tables.resources().get(address))?.value;
      next = latest ? fitted(current, latest, latest.sealedId === written.sealedId ? values : undefined) : current;
    }
    return same(next, current) ? entry?.value : (await tables.vault.put(address, next, entry?.version)).value;
  });
}
