import { expect } from "expect";
import { extendTail, KEPT_BYTES } from "../../../../provider/backends/eks/runtimes/runner-output";
import { NO_OUTPUT } from "../../../../provider/backends/runner-output";

const chunk = (start, data) => ({ start, data: Buffer.from(data) });

describe("a runner's output on EKS", () => {
  it("keeps only the end, and never joins two chunks across a gap", () => {
    const full = extendTail(extendTail(NO_OUTPUT, chunk(0, "x".repeat(KEPT_BYTES))), chunk(KEPT_BYTES, "end"));
    expect([full.start, full.data.length, full.data.subarray(-4).toString()]).toEqual([3, KEPT_BYTES, "xend"]);
    expect(extendTail(chunk(0, "old"), chunk(50, "new"))).toEqual(chunk(50, "new"));
  });
});
