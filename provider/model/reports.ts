import type { ResourceRecord } from "./records";

/** A resource as it stands. */
export interface Report {
  readonly id: string;
  readonly record: ResourceRecord;
  readonly inputs: Record<string, unknown>;
  readonly outputs: { readonly drift: string[] };
}

/** A resource whose record, or whose cluster's record, is lost, while some of it is still there. */
export interface Leftovers {
  readonly drift: string[];
}
