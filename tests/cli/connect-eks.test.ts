import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { plane, useCluster, withWorkers } from "../backends/eks/support/fixture";
import { BUCKET } from "../rig/names";
import { s3 } from "../support/cloud";
import { readProjectFile } from "../support/docs";
import { uniqueName } from "../support/clusters";
import { CHECKOUT } from "../support/pulumi";
import { scratchFolder } from "../support/setup";
import { sailctlIn } from "../support/jobs";
import { sailctlInProcess } from "./support";

describe("jobs on an EKS cluster", function () {
  this.timeout(400_000);
  const fixture = useCluster();
  const prefix = uniqueName("shop");
  const uri = `s3://${BUCKET}/${prefix}`;
  const dir = scratchFolder("bolt");
  // A command that runs another needs a process of its own.
  const sailctl = (...args) =>
    (args.includes("--") ? sailctlIn : sailctlInProcess)(dir, args, { SAILCTL_CLUSTER: fixture.cluster.id });
  let etl;

  before(async () => {
    const lake = await plane.createDataTarget({
      clusterId: fixture.cluster.id,
      name: "lake",
      uri,
      access: ["read", "write"],
    });
    const catalogs = [{ type: "memory", name: "dev_catalog" }];
    etl = await fixture.profile({ name: "etl", dataTargets: [lake.id], catalogs, ...withWorkers(1) });
  });

  it("get the gateway's own address in a format, with no tunnel to wait on", async () => {
    const { stdout, output } = await sailctl("connect", "etl", "--format", "dotenv");
    expect(stdout).toBe(`SPARK_REMOTE='${etl.sparkRemote}'\nDATA_TARGET_LAKE='${uri}'\n`);
    expect(output).toContain("only inside the EKS cluster");
  });

  it("run the bolt example on workers, once its tables have a place in S3", async () => {
    fs.cpSync(path.join(CHECKOUT, "examples", "bolt"), dir, { recursive: true });
    await s3.putObject({
      Bucket: BUCKET,
      Key: `${prefix}/orders.csv`,
      Body: readProjectFile("examples/jobs/platform/lake/orders.csv"),
    });
    expect(await sailctl("bolt", "etl", "--check")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("[bolt.local_path]"),
    });

    const config = path.join(dir, "configs/etl_config.yaml");
    fs.writeFileSync(
      config,
      fs.readFileSync(config, "utf8").replace("configs:", `configs:\n  output_location: ${uri}/scratch`),
    );
    expect((await sailctl("bolt", "etl")).output).not.toMatch(/error:|warning:/);
    const script = `
from bolt_pipeliner.runner import run
from pyspark.sql import SparkSession
run("configs/etl_config.yaml")
gold = SparkSession.getActiveSession().read.format("delta").load("${uri}/shop/gold_revenue")
print(sorted(map(list, gold.select("year_month", "country", "cents").collect())))`;
    expect((await sailctl("connect", "etl", "--", "python", "-c", script)).output).toContain(
      "[[202601, 'DE', 2000], [202602, 'DE', 300], [202602, 'FR', 2500]]",
    );
  });
});
