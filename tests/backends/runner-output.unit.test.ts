import { expect } from "expect";
import { textFrom } from "../../provider/backends/runner-output";

const chunk = (start, data) => ({ start, data: Buffer.from(data) });

describe("a runner's output", () => {
  it("is read whole wherever the reads cut its characters", () => {
    const text = "aß€𝄞z";
    const bytes = Buffer.from(text);
    for (let cut = 0; cut <= bytes.length; cut++) {
      const first = textFrom(chunk(0, bytes.subarray(0, cut)), 0);
      expect(first.text + textFrom(chunk(0, bytes), first.next).text).toBe(text);
    }
  });

  it("tells a reader how much was missed, and goes on at a whole character", () => {
    const cut = chunk(10, Buffer.from("€ok").subarray(1));
    expect(textFrom(cut, 0)).toEqual({ text: "[12 bytes of output were not kept]\nok", next: 14 });
  });

  it("gives nothing to a reader who is at or past the end", () => {
    expect([5, 9].map((from) => textFrom(chunk(0, "hello"), from))).toEqual([
      { text: "", next: 5 },
      { text: "", next: 9 },
    ]);
  });
});
