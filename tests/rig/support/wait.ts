import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `attempt` gives something truthy. An error counts as "not yet", and the last one is reported. */
export async function waitFor<T>(
  what: string,
  attempt: () => T | Promise<T>,
  timeoutMs = 90_000,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  let reason: string;
  do {
    const started = Date.now();
    try {
      const result = await attempt();
      if (result) return result;
      reason = "";
    } catch (error) {
      reason = `: ${(error as Error).message}`;
    }
    // An attempt that runs kubectl would otherwise take half a core from the work that it waits for.
    await sleep(Math.min(Math.max(3 * (Date.now() - started), 100), 500));
  } while (Date.now() < deadline);
  throw new Error(`Gave up after ${timeoutMs / 1000} s of waiting for ${what}${reason}`);
}
