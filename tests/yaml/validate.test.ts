import { expect } from "expect";
import { codeBlock, readProjectFile } from "../support/docs";
import { folderWith, sailctlIn } from "../support/jobs";

const EXAMPLE = readProjectFile("examples/catalogue/catalogue.yaml");

describe("sailctl validate", () => {
  it("prints what the docs show", async () => {
    const dir = folderWith({ "catalogue.yaml": codeBlock("docs/reference/yaml-file.md", "yaml", "idleTimout") });
    const { code, stdout } = await sailctlIn(dir, ["validate", "catalogue.yaml"]);
    expect(`$ sailctl validate catalogue.yaml\n${stdout}`).toBe(codeBlock("docs/reference/yaml-file.md", "console"));
    expect(code).toBe(1);
  });

  it("passes a good file", async () => {
    expect(await sailctlIn(folderWith({ "a.yaml": EXAMPLE }), ["validate", "a.yaml"])).toMatchObject({
      code: 0,
      output: "a.yaml is valid, and declares 1 target, 1 secret, 2 profiles, 1 job.\n",
    });
  });

  it("goes on past files that are missing, too large, endless or not text", async () => {
    const dir = folderWith({
      big: `#${"a".repeat(1024 * 1024)}`,
      latin: Buffer.from("\n# é", "latin1"),
      good: "cluster:\n  local:\n",
    });
    const { code, stdout } = await sailctlIn(dir, ["validate", "none", "big", "/dev/zero", "latin", "good", "--json"]);
    const saying = (words, more = {}) => ({ problems: [{ problem: expect.stringContaining(words), ...more }] });
    expect({ code, ...JSON.parse(stdout) }).toMatchObject({
      code: 1,
      ok: false,
      files: [
        saying("does not exist"),
        saying("over 1 MiB"),
        saying("over 1 MiB"),
        saying("UTF-8", { line: 2, column: 3 }),
        { declares: { cluster: ["main"] }, problems: [] },
      ],
    });
  });
});
