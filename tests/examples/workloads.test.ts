import { createHash } from "node:crypto";
import { expect } from "expect";
import { codeBlock, readProjectFile } from "../support/docs";
import { Project, run } from "../support/pulumi";

const FIRST = "use-config.requireSecret-here";
const SECOND = "the-rotated-value";
const masked = (salt) => createHash("sha256").update(`${salt}ada@example.com`).digest("hex").slice(0, 12);

describe("the workloads example, through the Pulumi CLI", function () {
  this.timeout(300_000);
  let project;
  let printed = "";
  const sailctl = (...args) => run("sailctl", args, { cwd: project.dir, env: project.env });
  const pulumi = async (...args) => {
    const result = await project.attempt(...args, "--diff");
    printed += result.output + (await project.stateText());
    return result;
  };

  before(async () => {
    project = await Project.create({ compiled: true });
    for (const name of ["index.ts", "mask.py"]) project.write(name, readProjectFile(`examples/workloads/${name}`));
  });
  after(() => project.destroy());

  it("is the program in the docs", () => {
    expect(codeBlock("docs/guides/run-jobs-and-notebooks.md", "ts")).toBe(project.read("index.ts"));
  });

  it("runs a script with a secret, and SQL on an inline profile", async () => {
    expect(await pulumi("up")).toMatchObject({ code: 0 });
    expect(await sailctl("run", "mask", "--wait")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(masked(FIRST)),
    });
    expect(await sailctl("run", "answer", "--wait")).toMatchObject({ code: 0, stdout: expect.stringContaining("42") });
    expect((await sailctl("profiles")).stdout).toMatch(
      /^answer-profile .* job answer\netl .* job mask, notebook scratch$/m,
    );
    expect((await sailctl("run", "maks")).output).toContain('Choose from "answer", "mask"');
  });

  it("makes a new version for an edited script, and rotates the secret with no other change", async () => {
    project.edit(FIRST, SECOND);
    project.write("mask.py", `${project.read("mask.py")}print("edited")\n`);
    expect((await pulumi("up", "--refresh")).output).toMatch(/~ 2 updated/);
    expect(await project.outputs()).toEqual({ maskVersion: 2 });
    expect((await sailctl("run", "mask", "--wait")).stdout).toMatch(new RegExp(`${masked(SECOND)}[^]*edited`));
    await project.expectEmptyPlan();
  });

  it("keeps a plain string value out of the state and the output, also when an update fails", async () => {
    project.edit(`value: "${SECOND}"`, `value: "${SECOND}-again", name: "taken"`);
    project.edit(
      "const salt =",
      'const taken = new sail.Secret("taken", { clusterId: cluster.id, value: "other" });\nconst salt =',
    );
    project.edit('name: "taken" }', 'name: "taken" }, { dependsOn: taken }');
    expect((await pulumi("up", "--skip-preview")).output).toContain("secret.name_taken");
    expect(printed).not.toMatch(new RegExp(`${FIRST}|${SECOND}`));
  });

  it("saves a session's inline profile from a file, and says where a broken file is wrong", async () => {
    project.write("broken.json", '{\r\n  "idleTimeout": "5m",\r\n}');
    expect((await sailctl("sessions", "start", "adhoc", "--inline", "broken.json")).output).toMatch(
      /not a JSON object \(line 3/,
    );

    project.write("profile.json", '\uFEFF{\r\n  "idleTimeout": "5m"\r\n}\r\n');
    const session = JSON.parse(
      (await sailctl("sessions", "start", "adhoc", "--inline", "profile.json", "--json")).stdout,
    );
    expect(session).toMatchObject({ profile: "adhoc", state: "running" });
    const saved = JSON.parse((await sailctl("profiles", "--json")).stdout).find(({ name }) => name === "adhoc");
    expect(saved.idleTimeout).toBe("5m");
    await sailctl("sessions", "close", session.id);
    expect((await sailctl("profiles", "delete", "adhoc")).code).toBe(0);
  });
});
