import type { Description } from "../description";
import type { Kind } from "../types.generated";
import { cluster } from "./cluster";
import { computeProfile } from "./compute-profile";
import { dataTarget } from "./data-target";

/** In an order in which each kind refers only to earlier ones. */
export const descriptions: Readonly<Record<Kind, Description>> = {
  cluster,
  target: dataTarget,
  profile: computeProfile,
};

export const kinds = Object.keys(descriptions) as Kind[];
