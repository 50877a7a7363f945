import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "expect";
import { waitFor } from "../../rig/support/wait";
import type { Actor } from "./actor";
import { EXPLAINED } from "./grounds";

/** `{ value }` or `{ error }`. */
export function outcomeOf(work: Promise<unknown>) {
  return work.then(
    (value) => ({ value }),
    (error) => ({ error }),
  );
}

/** No other caller can see a draft, or that a folder which holds records was made again. */
const UNSEEN = /^(writeFile|rm) .*\.tmp$|^mkdir .*\/(records|vault)\/\w+$/;

/** Every place at which a caller can stand between two of its steps. */
export function pausesIn(writes: string[]) {
  return writes.flatMap((write, skip) =>
    UNSEEN.test(write) ? [] : ["before", "after"].map((when) => ({ title: `${when} ${write}`, skip, when })),
  );
}

/**
 * Starts `first`, which `held` stops at a write, and runs `second` meanwhile. That may have to wait for the first,
 * so the first goes on after `patienceMs` at the latest. Any order must be safe, so no result depends on the time.
 */
export async function overtake(held: Pick<Actor, "isHeld" | "release">, first, second, patienceMs: number) {
  const slow = outcomeOf(first());
  await waitFor("the first caller to reach its write", () => held.isHeld(), 180_000);
  const fast = outcomeOf(second());
  await Promise.race([fast, sleep(patienceMs, undefined, { ref: false })]);
  await held.release();
  const outcomes = await Promise.all([slow, fast]);
  for (const { error } of outcomes) if (error) expect(error.message).toMatch(EXPLAINED);
  return outcomes;
}
