import type { Owner } from "../../model/ids";

/** Something that uses a resource. */
export interface Reference {
  /** The class of the resource, such as `ComputeProfile`, or `Runtime`. */
  readonly type: string;
  readonly id: string;
  readonly name: string;
}

export interface Identified {
  readonly id: string;
  /** The Pulumi resource that it belongs to, if any. */
  readonly owner?: Owner;
}

export interface Used {
  readonly usedBy: Reference[];
}

/** Top-level inputs to replace. Those left out are kept, and `null` resets one to its default. */
export type Changes<Inputs> = { [Key in keyof Inputs]?: Inputs[Key] | null };
