import { expect } from "expect";
import { codeBlock, readProjectFile } from "../support/docs";
import { CHECKOUT, Project, succeed } from "../support/pulumi";

describe("the README and the docs", function () {
  this.timeout(600_000);

  it("show the program that the quickstart runs", () => {
    expect(codeBlock("README.md", "ts")).toBe(readProjectFile("examples/quickstart/index.ts"));
  });

  it("have a quickstart that totals a Parquet data set on real Sail, and leaves nothing running", async () => {
    const { stdout } = await succeed("npm", ["run", "quickstart"], { cwd: CHECKOUT });
    const rows = [...stdout.matchAll(/^\| *(\w+)\| *(\d+)\| *(\d+)\|$/gm)].map((match) => match.slice(1).join(" "));
    expect(rows).toEqual(["east 25000 1200000", "north 25000 1225000", "south 25000 1250000", "west 25000 1275000"]);
    expect(stdout).toContain("Nothing is left running.");
  });

  it("have a control-plane example that prints what it says", async () => {
    const project = await Project.create();
    project.write("example.js", codeBlock("docs/reference/control-plane.md", "js"));
    const { stdout } = await succeed("node", ["example.js"], { cwd: project.dir });
    expect(stdout.replace(/\p{Cc}\[\d+m/gu, "")).toBe("etl 5m true\n0 true\ncluster.in_use\n");
  });
});
