import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { lock } from "proper-lockfile";
import { hasCode, messageOf, SailError } from "../../model/errors";
import { type Address, isKey } from "../../model/ids";
import { member } from "../../model/json";
import type { Stored } from "../../model/records";
import type { Entry, Query, Store, Stores } from "../backend";
import { parseDocument } from "../documents";
import { conflict, mapBounded } from "../waiting";

/** A lock is held for one small write, so an older one belongs to a process that was killed. */
const STALE_LOCK_MS = 5000;

export function clusterFolder(dir: string, clusterKey: string): string {
  return path.join(dir, clusterKey);
}

export function localStores(dir: string): Stores {
  return { records: new FolderStore(dir, "records"), vault: new FolderStore(dir, "vault") };
}

/** The result of a read, or `undefined` if there is no such file. Any other failure is an error. */
export async function unlessMissing<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

/** Readers see the old text or the new, never a part, even after a crash or on a full disk. */
export async function writeAtomically(file: string, text: string): Promise<void> {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await fs.writeFile(draft, text, { mode: 0o600, flush: true });
    await fs.rename(draft, file);
  } finally {
    await fs.rm(draft, { force: true });
  }
}

function versionOf(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** Keeps each document as `DIR/CLUSTER/AREA/KIND/KEY.json`, readable by its owner only. */
class FolderStore implements Store {
  constructor(
    private readonly dir: string,
    private readonly area: string,
  ) {}

  get(address: Address): Promise<Entry | undefined> {
    return this.explained(async () => {
      const file = this.fileOf(address);
      const text = await unlessMissing(fs.readFile(file, "utf8"));
      const { cluster, kind, key } = address;
      if (text === undefined) return undefined;
      return { address: { cluster, kind, key }, value: parseDocument(text, file), version: versionOf(text) };
    });
  }

  list({ cluster, kind, group }: Query): Promise<Entry[]> {
    return this.explained(async () => {
      const addresses: Address[] = [];
      for (const each of cluster === undefined ? await this.clusters() : [cluster]) {
        const files = (await unlessMissing(fs.readdir(this.folderOf(each, kind)))) ?? [];
        const keys = files.filter((file) => file.endsWith(".json")).map((file) => path.basename(file, ".json"));
        addresses.push(...keys.filter(isKey).map((key) => ({ cluster: each, kind, key })));
      }
      const entries = await mapBounded(addresses, 16, (address) => this.get(address));
      return entries
        .filter((entry) => entry !== undefined)
        .filter(({ value }) => group === undefined || member(value, "group") === group);
    });
  }

  put(address: Address, value: Stored, version: string | undefined): Promise<string> {
    return this.explained(async () => {
      const home = clusterFolder(this.dir, address.cluster);
      // Only the cluster's own record makes its folder, so that a late writer does not bring a destroyed one back.
      if (address.kind !== "cluster") await fs.access(home);
      await fs.mkdir(this.folderOf(address.cluster, address.kind), { recursive: true, mode: 0o700 });
      const text = `${JSON.stringify(value, null, 2)}\n`;
      await this.swap(address, version, (file) => writeAtomically(file, text));
      return versionOf(text);
    });
  }

  delete(address: Address, version?: string): Promise<void> {
    return this.explained(async () => {
      const remove = (file: string): Promise<void> => fs.rm(file, { force: true });
      if (version === undefined) await remove(this.fileOf(address));
      else if (await this.get(address)) await this.swap(address, version, remove);
    });
  }

  private async swap(
    address: Address,
    version: string | undefined,
    write: (file: string) => Promise<void>,
  ): Promise<void> {
    const file = this.fileOf(address);
    const release = await lock(file, {
      realpath: false,
      stale: STALE_LOCK_MS,
      retries: { retries: 100, minTimeout: 5, maxTimeout: 200, randomize: true },
      // The default throws from a timer, which would end the process. Releasing reports the same loss.
      onCompromised: () => undefined,
    });
    try {
      if ((await this.get(address))?.version !== version) throw conflict(`the ${address.kind} ${address.key}`);
      await write(file);
    } finally {
      await release();
    }
  }

  private async clusters(): Promise<string[]> {
    const entries = (await unlessMissing(fs.readdir(this.dir, { withFileTypes: true }))) ?? [];
    return entries.filter((entry) => entry.isDirectory() && isKey(entry.name)).map(({ name }) => name);
  }

  private folderOf(cluster: string, kind: string): string {
    return path.join(clusterFolder(this.dir, cluster), this.area, kind);
  }

  private fileOf({ cluster, kind, key }: Address): string {
    return path.join(this.folderOf(cluster, kind), `${key}.json`);
  }

  private async explained<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof SailError) throw error;
      throw new SailError("local.storage_failed", {
        field: "local.dir",
        problem: `The cluster's records in ${this.dir} cannot be used: ${messageOf(error)}.`,
        fix: "Make sure that this is a folder that you can write to, on a disk with free space.",
      });
    }
  }
}
