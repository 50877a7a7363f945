import { expect } from "expect";
import { extended, KEPT_BYTES, NO_OUTPUT } from "../../../../provider/backends/eks/runtimes/output";
import { textFrom } from "../../../../provider/backends/output-text";

const stretch = (start, data) => ({ start, data: Buffer.from(data) });

describe("a runner's output on EKS", () => {
  it("is read whole wherever the reads cut its characters", () => {
    const text = "aß€𝄞z";
    const bytes = Buffer.from(text);
    for (let cut = 0; cut <= bytes.length; cut++) {
      const first = textFrom(stretch(0, bytes.subarray(0, cut)), 0);
      expect(first.text + textFrom(stretch(0, bytes), first.next).text).toBe(text);
    }
  });

  it("tells a reader how much was missed, and goes on at a whole character", () => {
    const cut = stretch(10, Buffer.from("€ok").subarray(1));
    expect(textFrom(cut, 0)).toEqual({ text: "[12 bytes of output were not kept]\nok", next: 14 });
  });

  it("gives nothing to a reader who is at or past the end", () => {
    expect([5, 9].map((from) => textFrom(stretch(0, "hello"), from))).toEqual([
      { text: "", next: 5 },
      { text: "", next: 9 },
    ]);
  });

  it("keeps only the end, and never joins two stretches across a gap", () => {
    const full = extended(extended(NO_OUTPUT, stretch(0, "x".repeat(KEPT_BYTES))), stretch(KEPT_BYTES, "end"));
    expect([full.start, full.data.length, full.data.subarray(-4).toString()]).toEqual([3, KEPT_BYTES, "xend"]);
    expect(extended(stretch(0, "old"), stretch(50, "new"))).toEqual(stretch(50, "new"));
  });
});
