// Runs every case on a laptop's profile, and compares its answers with those that Apache Spark gave.
// With UPDATE_DIFFERENCES=1, it first rewrites sail.json and the page from what it finds.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect } from "expect";
import { ControlPlane } from "../../sdk/nodejs";
import { readProjectFile } from "../support/docs";
import { deleteAll, localCluster } from "../support/clusters";
import { CHECKOUT } from "../support/pulumi";
import { page, PAGE, type Outcome, type Report } from "./page";
import spark from "./spark.json";

const SAIL_ANSWERS = "tests/differences/sail.json";

function sailAnswers(outcomes: Outcome[]) {
  return Object.fromEntries(outcomes.map(({ name, sail }) => [name, sail]));
}

describe("a profile beside Apache Spark", () => {
  const plane = new ControlPlane({ waitTimeout: "90s" });
  let cluster;
  let report: Report;
  let differing: Outcome[];
  let text: string;

  before(async function () {
    this.timeout(600_000);
    cluster = await plane.createCluster(localCluster());
    const { sparkRemote } = await plane.createWorkloadConfig({ name: "p", clusterId: cluster.id, env: { TZ: "UTC" } });
    const { stdout } = await promisify(execFile)("python", [path.join(__dirname, "on_sail.py")], {
      env: { ...process.env, TZ: "UTC", SPARK_REMOTE: sparkRemote },
      timeout: 540_000,
    });
    report = JSON.parse(stdout);
    differing = report.outcomes.filter((outcome) => outcome.sail !== outcome.spark);
    text = await page(report, spark.version);
    if (process.env.UPDATE_DIFFERENCES) {
      const answers = sailAnswers(differing);
      fs.writeFileSync(path.join(CHECKOUT, SAIL_ANSWERS), `${JSON.stringify(answers, null, 2)}\n`);
      fs.writeFileSync(path.join(CHECKOUT, PAGE), text);
    }
  });

  after(() => cluster && deleteAll(plane, cluster.id));

  it("has Spark's answer to each case as it is now (scripts/record-spark records them)", () => {
    const stale = report.outcomes.filter(({ name, code }) => spark.answers[name]?.code !== code);
    expect(stale.map(({ name }) => name)).toEqual([]);
    expect(report.outcomes).toHaveLength(Object.keys(spark.answers).length);
  });

  it("gives Spark's answers, but for those in sail.json", () => {
    expect(sailAnswers(differing)).toEqual(JSON.parse(readProjectFile(SAIL_ANSWERS)));
  });

  it("lists each difference in listed.py", () => {
    expect(differing.filter(({ listed }) => listed === null)).toEqual([]);
  });

  it("lists nothing in which Sail agrees with Spark", () => {
    expect(report.listed.filter((_, index) => !differing.some(({ listed }) => listed === index))).toEqual([]);
  });

  it("gives Spark's answer with each workaround", () => {
    const tried = differing.filter(({ workaround }) => workaround !== null);
    expect(tried).not.toEqual([]);
    expect(tried.filter(({ workaround, spark }) => workaround !== spark)).toEqual([]);
  });

  it("has a current page of differences (UPDATE_DIFFERENCES=1 rewrites it)", () => {
    expect(readProjectFile(PAGE)).toBe(text);
  });
});
