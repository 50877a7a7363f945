/** Runs tasks one after another. Tasks that have different keys do not wait for each other. */
export class Mutex {
  private readonly last = new Map<string, Promise<unknown>>();

  run<T>(task: () => Promise<T>, key = ""): Promise<T> {
    const result = (this.last.get(key) ?? Promise.resolve()).then(task);
    const unlock = (): void => void (this.last.get(key) === done && this.last.delete(key));
    const done: Promise<void> = result.then(unlock, unlock);
    this.last.set(key, done);
    return result;
  }
}
