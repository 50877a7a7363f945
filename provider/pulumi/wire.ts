import type { Problem } from "../model/errors";
import type { Owner } from "../model/records";

/** The properties of a resource as Pulumi passes them. */
export type Properties = Record<string, unknown>;

/**
 * Inputs that the SDK and `check` add. Pulumi shows no key that starts with two underscores.
 * A change in any of them plans an update.
 */
export interface HiddenInputs {
  __owner?: Owner;
  /** The stack's `aws:defaultTags`. */
  __defaultTags?: Readonly<Record<string, string>>;
  /** On a Cluster, the hash of this release's gateway. */
  __gateway?: string;
  /** The inputs of its Cluster that a profile or a job follows. */
  __cluster?: unknown;
  /** The SHA-256 of each local file, and what is wrong with any. The SDK reads them, since `check` does no I/O. */
  __files?: { digests?: Record<string, string>; problems?: Problem[] };
}

export const HIDDEN_INPUTS: readonly (keyof HiddenInputs)[] = [
  "__owner",
  "__defaultTags",
  "__gateway",
  "__cluster",
  "__files",
];

/** Pulumi's wire form of a secret. The engine encrypts it whatever the program declared. */
export function secret(value: unknown): object {
  return { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", value };
}
