import { setTimeout as sleep } from "node:timers/promises";
import { warn } from "./log";

/** Repeats a task for as long as the gateway runs. A failure is logged, and the next round tries again. */
export function every(intervalMs: number, what: string, task: () => Promise<void>): void {
  void (async () => {
    for (;;) {
      await sleep(intervalMs);
      await task().catch((error: unknown) => warn(what, error));
    }
  })();
}
