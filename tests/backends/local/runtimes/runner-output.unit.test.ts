import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { readOutput } from "../../../../provider/backends/local/runtimes/runner-output";
import { scratchFolder } from "../../../support/setup";

/** Writes files named as a runner names them, by the byte at which each starts. Returns the path of the first. */
function outputOf(parts) {
  const first = path.join(scratchFolder(), "run.out");
  for (const [start, data] of parts) fs.writeFileSync(start === 0 ? first : `${first}.${start}`, data);
  return first;
}

describe("a runner's output on this machine", () => {
  it("is read across its files, even where they split a character", async () => {
    const bytes = Buffer.from("ab€cd");
    const first = outputOf([
      [0, bytes.subarray(0, 3)],
      [3, bytes.subarray(3)],
    ]);
    expect(await readOutput(first, 1)).toEqual({ text: "b€cd", next: 7 });
    expect(await readOutput(first, 6)).toEqual({ text: "d", next: 7 });
  });

  it("tells how much was missed once its oldest file is gone", async () => {
    const first = outputOf([[10, "ut\nwhole\n"]]);
    expect(await readOutput(first, 0)).toEqual({ text: "[13 bytes of output were not kept]\nwhole\n", next: 19 });
  });
});
