import { lock } from "proper-lockfile";
import { hasCode, messageOf, SailError } from "../../../model/errors";
import { type Backoff, retry } from "../../../io/waiting";

/** A holder renews its lock, so an older one belongs to a process that was killed. */
const STALE_LOCK_MS = 5000;

/** Turns what the file system says about a cluster's folder, such as that the disk is full, into advice. */
export async function explained<T>(dir: string, work: () => Promise<T>): Promise<T> {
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
