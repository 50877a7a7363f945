import fs from "node:fs/promises";
import path from "node:path";
import { lock } from "proper-lockfile";
import { hasCode, messageOf, SailError } from "../../../model/errors";
import { type Backoff, retry } from "../../../io/waiting";

/** A holder renews its lock, so an older one belongs to a process that was killed. */
const STALE_LOCK_MS = 5000;

/** Turns what the file system says about a cluster's folder, such as that the disk is full, into advice. */
export async function withStorageErrors<T>(dir: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof SailError) throw error;
    throw new SailError("local.storage_failed", {
      field: "local.dir",
      problem: `The cluster's files in ${dir} cannot be used: ${messageOf(error)}.`,
      fix: "Make sure that this is a folder that you can write to, on a disk with free space.",
    });
  }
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
  const temporary = `${file}.${process.pid}.tmp`;
  try {
    await fs.writeFile(temporary, text, { mode: 0o600, flush: true });
    await fs.rename(temporary, file);
  } finally {
    await fs.rm(temporary, { force: true });
  }
}

/** An atomic write that was killed leaves its temporary file, which may hold secrets. */
export async function removeTempFiles(file: string): Promise<void> {
  const [folder, name] = [path.dirname(file), path.basename(file)];
  for (const each of (await unlessMissing(fs.readdir(folder))) ?? []) {
    if (each.startsWith(`${name}.`) && each.endsWith(".tmp")) await fs.rm(path.join(folder, each), { force: true });
  }
}

/** Waits for another holder, but not for a full disk. Returns the function that releases the lock. */
export function lockFile(file: string, backoff: Backoff): Promise<() => Promise<void>> {
  // By default a lost lock throws from a timer, which would end the process. Releasing reports the same loss.
  const options = { realpath: false, stale: STALE_LOCK_MS, onCompromised: () => undefined };
  return retry(
    backoff,
    (error) => hasCode(error, "ELOCKED"),
    () => lock(file, options),
  );
}
