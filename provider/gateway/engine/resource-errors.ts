// Sail reports a query that lacks memory or disk in DataFusion's words, and points at settings that it does not have.
import { SailError } from "../../model/errors";

const POOL_IS_FULL = /Failed to allocate additional .+? for (\w+).* total memory pool(?:.*pool_size: ([\d.]+ \w+))?/s;
const DISK_IS_FULL = /disk space during the spilling process has exceeded the allowable limit of ([\d.]+ \w+)/;

/** Explains one of Sail's errors, if it is that a query has used up its memory or the disk that it may spill to. */
export function resourceErrorIn(message: string): SailError | undefined {
  const [, step, pool] = POOL_IS_FULL.exec(message) ?? [];
  if (step) {
    const why = step.startsWith("HashJoin") ? " A hash join cannot spill to disk, so one of its sides must fit." : "";
    return new SailError("query.out_of_memory", {
      problem: `The query ran out of memory in ${step}${pool ? `, with a pool of ${pool}` : ""}.${why}`,
      fix:
        "Work on less data at once. On EKS, choose a driver.instanceType with more memory, or in cluster mode a " +
        "worker.instanceType. SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE in env sets the pool's bytes.",
    });
  }
  const [, limit] = DISK_IS_FULL.exec(message) ?? [];
  if (!limit) return undefined;
  return new SailError("query.out_of_disk", {
    problem: `The query has spilled more than the ${limit} that it may put on disk.`,
    fix:
      "On EKS, raise driver.volume.sizeGiB, or worker.volume.sizeGiB in cluster mode. On a local cluster, make room " +
      "on its disk. SAIL_RUNTIME__TEMPORARY_FILES__MAX_SIZE in env sets the limit's bytes.",
  });
}
