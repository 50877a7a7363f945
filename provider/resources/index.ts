import type { Kind } from "../model/types.generated";
import type { Description } from "../schema/description";
import { cluster } from "./cluster";
import { computeProfile } from "./compute-profile";
import { dataTarget } from "./data-target";
import { job } from "./job";
import { notebook } from "./notebook";
import { secret } from "./secret";

/** Every resource, in an order in which each refers only to earlier ones. */
const all = [cluster, dataTarget, secret, computeProfile, job, notebook];

export const kinds: readonly Kind[] = all.map(({ kind }) => kind);

export const descriptions = Object.fromEntries(all.map((one) => [one.kind, one])) as Readonly<
  Record<Kind, Description>
>;
