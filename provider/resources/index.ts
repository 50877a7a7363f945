import type { Description } from "../schema/description";
import type { Kind } from "../model/types.generated";
import { cluster } from "./cluster";
import { computeProfile } from "./compute-profile";
import { dataTarget } from "./data-target";
import { job } from "./job";
import { notebook } from "./notebook";
import { secret } from "./secret";

/** In an order in which each kind refers only to earlier ones. */
export const descriptions: Readonly<Record<Kind, Description>> = {
  cluster,
  target: dataTarget,
  secret,
  profile: computeProfile,
  job,
  notebook,
};

export const kinds = Object.keys(descriptions) as Kind[];
