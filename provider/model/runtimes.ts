import type { Stored } from "./records";

/** One start of Sail for a profile, whose key is the record's `group`. */
export interface RuntimeRecord extends Stored {
  readonly key: string;
  readonly state: "starting" | "running" | "stopping" | "stopped";
}

/** Whether it has compute, or compute that is still being cleaned up. */
export function isActive(runtime: RuntimeRecord): boolean {
  return runtime.state !== "stopped";
}
