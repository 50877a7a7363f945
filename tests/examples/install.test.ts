import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "expect";
import { readProjectFile } from "../support/docs";
import { CHECKOUT, Project, succeed } from "../support/pulumi";
import { extraCertificates, scratchFolder } from "../support/setup";

const JOB = `
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.getOrCreate()
@F.udf
def seen(_):
    import httpx, os
    return f"{httpx.__version__} {os.environ['TZ']}"
print(spark.range(1).select(seen("id")).first()[0])
spark.stop()
`;

const sources = {
  "the file that npm pack makes": async () => {
    const folder = scratchFolder("pack");
    await succeed("npm", ["pack", "--pack-destination", folder], { cwd: CHECKOUT });
    return path.join(folder, fs.readdirSync(folder)[0]);
  },
  "a local git URL": async () => `git+${pathToFileURL(CHECKOUT).href}`,
};

describe("the package, installed outside the checkout", function () {
  this.timeout(600_000);
  let project;

  // npm replaces the package and prunes what it no longer needs, so a second install fetches only what differs.
  before(async () => {
    project = await Project.create({ linked: false });
  });

  for (const [title, locate] of Object.entries(sources)) {
    it(`runs the EKS example's program on a local cluster, from ${title}`, async () => {
      const options = { cwd: project.dir, env: project.env };
      // As variables, these also reach the install that npm runs inside a clone.
      const installing = { ...project.env, ...extraCertificates, npm_config_audit: "false", npm_config_fund: "false" };
      const source = await locate();
      await succeed("npm", ["install", "--prefer-offline", source], { ...options, env: installing });
      const { resolved } = JSON.parse(project.read("package-lock.json")).packages["node_modules/pulumi-sail"];
      expect(resolved.startsWith("git+")).toBe(source.startsWith("git+"));
      project.write("index.ts", readProjectFile("examples/eks/index.ts"));
      project.edit(/eks: \{.*\}/, "local: {}");
      try {
        await project.up();
        const env = { ...project.env, SPARK_REMOTE: (await project.outputs()).sparkRemote };
        expect((await succeed("python", ["-c", JOB], { env })).stdout).toBe("0.28.1 UTC\n");
        const { stdout } = await succeed("npx", ["--no", "sailctl", "profiles", "--json"], options);
        expect(JSON.parse(stdout)).toMatchObject([{ name: "etl-large" }]);
      } finally {
        await project.destroy();
      }

      project.edit("maxNodes: 4", 'maxNodes: "4"');
      expect((await project.attempt("preview")).output).toMatch(/Unable to compile TypeScript[^]*index\.ts\(\d+,/);
    });
  }
});
