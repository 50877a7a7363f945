import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { codeBlock, readProjectFile } from "../support/docs";
import { Project } from "../support/pulumi";

const KEY = "the-value-of-the-api-key";

/** The example, a team's file and two more workloads, all in TypeScript. */
const IN_TYPESCRIPT = `
import * as pulumi from "@pulumi/pulumi";
import * as sail from "pulumi-sail";

const { id: clusterId } = new sail.Cluster("main", { local: {} });
const lake = new sail.DataTarget("lake", { clusterId, uri: "./lake", access: ["read", "write"] });
const key = new sail.Secret("api-key", { clusterId, value: new pulumi.Config().requireSecret("apiKey") });
const standard = { clusterId, idleTimeout: "10m", env: { TZ: "UTC" } };
const adhoc = new sail.ComputeProfile("adhoc", { ...standard, dataTargets: [{ id: lake.id, access: ["read"] }] });
const etl = new sail.ComputeProfile("etl", {
  ...standard,
  executionMode: "cluster",
  worker: { instanceType: "r8g.4xlarge", maxNodes: 4 },
  dataTargets: [lake.id],
  env: { TZ: "UTC", API_KEY: { secret: key.id }, API_VERSION: "1.10" },
});
new sail.Job("answer", { clusterId, profileId: etl.id, sql: "SELECT 6 * 7 AS answer" });

const finance = new sail.ComputeProfile("finance", { clusterId, dataTargets: [lake.id] });
new sail.DataTarget("books", { clusterId, uri: "./teams/books" });
const profile = { env: { LOGIN: { json: { port: 5432, password: { secret: key.id } } } } };
new sail.Job("close", { clusterId, profile, script: "teams/close.py", args: ["no", "1.10"], automaticRestarts: 0 });
new sail.Notebook("scratch", { clusterId, profileId: finance.id });

export const jobs = sail.jobOutputs({ profiles: [etl, adhoc], targets: [lake] });
`;

const MORE_FOR_THE_TEAM = `
targets:
  books: { uri: ./books }
jobs:
  close:
    profile: { env: { LOGIN: { json: { port: 5432, password: { secret: api-key } } } } }
    script: close.py
    args: [no, 1.10]
    automaticRestarts: 0
notebooks:
  scratch: { profile: finance }
`;

describe("fromYaml, through the Pulumi CLI", function () {
  this.timeout(300_000);
  const example = readProjectFile("examples/catalogue/catalogue.yaml");
  const program = readProjectFile("examples/catalogue/index.ts");
  let project;

  before(async () => {
    project = await Project.create({ compiled: true });
    fs.mkdirSync(path.join(project.dir, "teams"));
    project.write("catalogue.yaml", example);
    project.write("shared.yaml", `cluster:\n  local:\n${example}`);
    const team = codeBlock("docs/reference/yaml-file.md", "yaml", "external").replace(
      "external:",
      "external:\n  secrets: [api-key]",
    );
    project.write("teams/finance.yaml", team + MORE_FOR_THE_TEAM);
    project.write("teams/close.py", "print(1)\n");
  });
  after(() => project.destroy());

  it("has its example in the docs", () => {
    expect([codeBlock("docs/reference/yaml-file.md", "yaml"), codeBlock("docs/reference/yaml-file.md", "ts")]).toEqual([
      example,
      program,
    ]);
  });

  it("names all that the program and the stack fail to give, with no stack trace", async () => {
    project.write("needy.yaml", `external: { targets: [raw] }\n${example}`);
    project.write("index.ts", 'import * as sail from "pulumi-sail";\nsail.fromYaml("needy.yaml");');
    const { code, output } = await project.attempt("preview");
    expect(code).not.toBe(0);
    expect(output).toMatch(
      /no clusterId[^]*needy.yaml:1:23: external.targets: [^]*needy.yaml:14:3: .*set --secret apiKey/,
    );
    expect(output).not.toMatch(/^\s+at |sail:/m);
  });

  it("gives the same resources as the same program in TypeScript", async () => {
    await project.pulumi("config", "set", "--secret", "apiKey", KEY);
    const twoFiles = codeBlock("docs/reference/yaml-file.md", "ts", "external");
    project.write(
      "index.ts",
      `import * as sail from "pulumi-sail";\n${twoFiles}export const jobs = sail.jobOutputs(shared);`,
    );
    await project.pulumi("up");
    expect(
      Object.keys(await project.resources())
        .sort()
        .join(" "),
    ).toBe("adhoc answer api-key books close close-profile etl finance lake main scratch");
    expect(await project.stateText()).not.toContain(KEY);
    const { adhoc, etl } = (await project.outputs()).jobs.profiles;
    expect([adhoc.targets.lake.access, etl.targets.lake.access]).toEqual([["read"], ["read", "write"]]);

    project.write("index.ts", IN_TYPESCRIPT);
    await project.expectEmptyPlan();

    project.write(
      "index.ts",
      `${program}sail.fromYaml("teams/finance.yaml", { clusterId: cluster.id, external: catalogue });`,
    );
    await project.pulumi("preview", "--expect-no-changes", "--diff");
  });

  it("declares one file on two clusters, and deletes nothing once the file is broken", async () => {
    const other =
      'sail.fromYaml("catalogue.yaml", { clusterId: new sail.Cluster("eu", { local: {} }).id, prefix: "eu-" });';
    project.write("index.ts", `${project.read("index.ts")}\n${other}`);
    const { steps } = JSON.parse((await project.pulumi("preview", "--json")).stdout);
    const created = steps
      .filter(({ op }) => op === "create")
      .map(({ urn, newState }) => `${urn.split("::").at(-1)}=${newState.inputs.name}`);
    expect(created.sort().join(" ")).toBe(
      "eu-adhoc=adhoc eu-answer=answer eu-api-key=api-key eu-etl=etl eu-lake=lake eu=eu",
    );

    project.write("catalogue.yaml", example.replace("[lake]", "[lak]").replace("10m", "soon"));
    expect((await project.attempt("up", "--skip-preview")).output).toMatch(
      /catalogue.yaml:3:16: [^]*catalogue.yaml:24:19: .*\[catalogue.invalid\]/,
    );
    expect(Object.keys(await project.resources())).toHaveLength(11);
  });
});
