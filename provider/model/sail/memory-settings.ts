/** What one Sail process has: a pod's limit and its node's volume, or a whole machine. */
export interface Capacity {
  readonly memoryMiB: number;
  /** It must exist. Each session makes a folder of its own in it. */
  readonly spillFolder: string;
  readonly diskGiB: number;
}

/** Sail and Python need this much before any query. */
const IDLE_MIB = 256;
/**
 * The pool counts neither what is being read, written or shuffled, nor Python's memory, so it cannot have all.
 * A smaller share would refuse hash joins that fit: they cannot spill, and end up using more than the pool counts.
 */
const POOL_SHARE = 0.7;
/** The kubelet evicts pods once a tenth of the disk is left, and the system and the images are on it too. */
const SPILL_SHARE = 0.8;

/** The settings with which Sail spills to disk before it runs out of memory. A profile's `env` may override each. */
export function memorySettings({ memoryMiB, spillFolder, diskGiB }: Capacity): Record<string, string> {
  return {
    // In a greedy pool, the partitions of a sort leave each other no memory to spill with.
    SAIL_RUNTIME__MEMORY_POOL__TYPE: "fair",
    SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE: String(Math.floor((memoryMiB - IDLE_MIB) * POOL_SHARE) * 2 ** 20),
    SAIL_RUNTIME__TEMPORARY_FILES__PATHS: JSON.stringify([spillFolder]),
    SAIL_RUNTIME__TEMPORARY_FILES__MAX_SIZE: String(Math.floor(diskGiB * SPILL_SHARE * 2 ** 30)),
  };
}
