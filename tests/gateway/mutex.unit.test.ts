import { setImmediate as nextTick } from "node:timers/promises";
import { expect } from "expect";
import { Mutex } from "../../provider/gateway/mutex";

describe("a mutex", () => {
  it("makes a task wait for the earlier ones of its key, failed or not, and for no others", async () => {
    const mutex = new Mutex();
    const ran: string[] = [];
    let fail: (error: Error) => void;
    const first = mutex.run(() => new Promise((_, reject) => (fail = reject)), "a");
    const second = mutex.run(async () => ran.push("a"), "a");

    await mutex.run(async () => ran.push("b"), "b");
    await nextTick();
    expect(ran).toEqual(["b"]);

    fail(new Error("refused"));
    await expect(first).rejects.toThrow("refused");
    await second;
    expect(ran).toEqual(["b", "a"]);
  });
});
