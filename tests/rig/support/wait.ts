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
    try {
      const result = await attempt();
      if (result) return result;
      reason = "";
    } catch (error) {
      reason = `: ${(error as Error).message}`;
    }
    await sleep(100);
  } while (Date.now() < deadline);
  throw new Error(`Gave up after ${timeoutMs / 1000} s of waiting for ${what}${reason}`);
}
