import { setTimeout as sleep } from "node:timers/promises";
import { warn } from "./log";

/** Runs tasks one after another. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve();

  take<T>(task: () => Promise<T>): Promise<T> {
    const result = this.last.then(task);
    this.last = result.catch(() => undefined);
    return result;
  }
}

/** Runs the tasks of each key one after another, and those of different keys side by side. */
export class TurnsByKey {
  private readonly last = new Map<string, Promise<unknown>>();

  take<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = (this.last.get(key) ?? Promise.resolve()).then(task);
    const leave = (): void => void (this.last.get(key) === done && this.last.delete(key));
    const done: Promise<void> = result.then(leave, leave);
    this.last.set(key, done);
    return result;
  }
}

/** Repeats a chore for as long as the gateway runs. A failure is logged, and the next round tries again. */
export function every(intervalMs: number, what: string, chore: () => Promise<void>): void {
  void (async () => {
    for (;;) {
      await sleep(intervalMs);
      await chore().catch((error: unknown) => warn(what, error));
    }
  })();
}
