import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { killLocalGateway } from "../gateway/support/local-cluster";
import { codeBlock, readProjectFile } from "../support/docs";
import { CHECKOUT, Project, run, succeed } from "../support/pulumi";
import { scratchFolder } from "../support/setup";
import { runSpark } from "../support/spark";
import { sailctlIn } from "../support/jobs";

const copy = (example, dir) => fs.cpSync(path.join(CHECKOUT, "examples", example), dir, { recursive: true });

async function stackOf(example, backend?) {
  const project = await Project.create();
  project.startQuickly();
  copy(example, project.dir);
  fs.rmSync(path.join(project.dir, "tsconfig.json"));
  if (backend) project.env.PULUMI_BACKEND_URL = backend;
  await project.pulumi("stack", "init", "dev");
  return project;
}

describe("a platform stack's job outputs", function () {
  this.timeout(300_000);
  let platform, outputs, etl;
  const saved = path.join(scratchFolder(), "outputs.json");
  const inPlatform = (...args) => sailctlIn(platform.dir, args, platform.env);

  before(async () => {
    platform = await stackOf("jobs/platform");
    await platform.pulumi("up");
    outputs = await platform.outputs();
    etl = outputs.jobs.profiles.etl;
    fs.writeFileSync(saved, JSON.stringify(outputs));
  });
  after(async () => {
    const sessions = JSON.parse((await inPlatform("sessions", "list", "--json")).stdout);
    if (sessions.length > 0) await inPlatform("sessions", "close", ...sessions.map(({ id }) => id));
    await platform.destroy();
  });

  it("are as the docs show them", () => {
    expect(codeBlock("docs/guides/share-profiles.md", "ts", "jobOutputs")).toBe(
      readProjectFile("examples/jobs/platform/index.ts"),
    );
    expect(codeBlock("docs/guides/share-profiles.md", "ts", "readJobOutputs")).toBe(
      readProjectFile("examples/jobs/report/index.ts"),
    );
    expect(codeBlock("docs/guides/run-bolt-pipeliner.md", "python")).toBe(
      readProjectFile("examples/bolt/etl/delta_folder.py"),
    );
    const shape = (value) =>
      JSON.parse(JSON.stringify(value, (_, item) => (typeof item === "object" ? item : typeof item)));
    expect(shape(JSON.parse(codeBlock("docs/guides/share-profiles.md", "json", "kind")))).toEqual(shape(outputs.jobs));
    expect(etl.targets.lake).toMatchObject({ uri: `file://${platform.dir}/lake`, access: ["read", "write"] });
  });

  it("are secret, and equal what the cluster itself says", async () => {
    expect(await platform.stateText()).not.toContain(etl.connection.token);
    const hidden = await run("sh", ["-c", "pulumi stack output --json | sailctl connect etl --outputs -"], {
      cwd: platform.dir,
      env: platform.env,
    });
    expect(hidden.output).toContain("[job_outputs.secrets_hidden]");
    expect(JSON.parse((await inPlatform("connect", "etl", "--json")).stdout)).toMatchObject(etl);
  });

  it("let another stack declare a job, and keep only the address secret there", async () => {
    const report = await stackOf("jobs/report", platform.env.PULUMI_BACKEND_URL);
    try {
      const { output } = await report.up("--diff");
      const state = await report.stateText();
      expect(output + state).not.toContain(etl.connection.token);
      expect((await report.resources()).report.inputs).toMatchObject({
        profileId: etl.id,
        args: [etl.targets.lake.uri],
      });
      expect(await report.outputs()).toEqual({ sparkRemote: etl.sparkRemote });
      expect((await sailctlIn(report.dir, ["run", "report", "--wait"], report.env)).stdout).toContain(
        "cancelled 1\npaid 5\n",
      );

      report.edit('profile("etl")', 'profile("elt")');
      const refused = (await report.attempt("preview")).output;
      expect(refused).toContain('no profile "elt". Choose from "etl"');
      expect(refused).not.toMatch(/^\s+at /m);
    } finally {
      await report.destroy();
    }
  });

  it("give Airflow an address that connects", async () => {
    const { host, port, password } = JSON.parse((await inPlatform("connect", "etl", "--format", "airflow")).stdout);
    expect(await runSpark(`sc://${host}:${port}/;token=${password}`, "spark.range(3).count()")).toBe(3);
  });

  describe("with bolt", () => {
    const sailctl = (dir, ...args) => sailctlIn(dir, args, { SAILCTL_OUTPUTS: saved });
    const succeeds = { code: 0, output: expect.any(String) };

    it("run the pipeline of three layers, whose second run redoes only the latest month", async () => {
      const dir = scratchFolder("bolt");
      copy("bolt", dir);
      const toml = "configs/spark/etl.toml";
      fs.rmSync(path.join(dir, toml));
      expect(await sailctl("/", "bolt", "etl", "--dir", dir)).toMatchObject(succeeds);
      expect(fs.readFileSync(path.join(dir, toml), "utf8")).toBe(readProjectFile(`examples/bolt/${toml}`));
      expect(codeBlock("docs/guides/run-bolt-pipeliner.md", "toml")).toBe(readProjectFile(`examples/bolt/${toml}`));
      expect((await sailctl(dir, "bolt", "etl", "--check")).stdout).toContain("No problems found.");
      const gold = `spark.read.format("delta").load("${etl.targets.lake.uri}/shop/gold_revenue")`;
      const revenue = () =>
        runSpark(etl.sparkRemote, `sorted(${gold}.select("year_month", "country", "cents").collect())`);

      await killLocalGateway({ id: etl.clusterId });
      expect(await sailctl(dir, "connect", "etl", "--", "bolt", "run")).toMatchObject(succeeds);
      expect(await revenue()).toEqual([
        [202601, "DE", 2000],
        [202602, "DE", 300],
        [202602, "FR", 2500],
      ]);

      const later = "6,2026-01-30,de,7,paid\n7,2026-02-20,de,40,paid\n8,2026-03-01,fr,900,paid\n";
      platform.write("lake/orders.csv", platform.read("lake/orders.csv") + later);
      expect(await sailctl(dir, "connect", "etl", "--", "bolt", "run")).toMatchObject(succeeds);
      expect(await revenue()).toEqual([
        [202601, "DE", 2000],
        [202602, "DE", 340],
        [202602, "FR", 2500],
        [202603, "FR", 900],
      ]);
    });

    it("name the traps of bolt's own scaffold, which runs once they are mended", async () => {
      const dir = path.join(scratchFolder(), "shop");
      await succeed("bolt", ["init", "shop", "--path", dir, "--preset", "medallion", "--no-vendor"]);
      const written = await sailctl(dir, "bolt", "etl");
      expect(written.output).toMatch(/error: configs\/etl_config.yaml:3: flatfile_location is the relative path/);
      expect(written.output).toContain("BOLT_SPARK_PROFILE=etl");

      const config = path.join(dir, "configs/etl_config.yaml");
      fs.writeFileSync(config, fs.readFileSync(config, "utf8").replaceAll('"data/', `"${dir}/data/`));
      fs.mkdirSync(path.join(dir, "data/flatfiles"), { recursive: true });
      fs.writeFileSync(path.join(dir, "data/flatfiles/example.csv"), "a,b\n1,x\n2,y\n");
      expect((await sailctl(dir, "bolt", "etl")).output).not.toContain("error:");
      expect(await sailctl(dir, "connect", "etl", "--", "env", "BOLT_SPARK_PROFILE=etl", "bolt", "run")).toMatchObject(
        succeeds,
      );

      const [table] = fs
        .readdirSync(path.join(dir, "data/layers"))
        .filter((name) => name.startsWith("flatfile_example"));
      const read = `sorted(spark.read.format("delta").load("${dir}/data/layers/${table}").select("a", "b").collect())`;
      expect(await runSpark(etl.sparkRemote, read)).toEqual([
        [1, "x"],
        [2, "y"],
      ]);
    });
  });
});
