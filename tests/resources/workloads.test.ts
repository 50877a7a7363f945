import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { workloadRuntime } from "../../provider/model/runtimes/overrides";
import { ControlPlane } from "../../sdk/nodejs";
import { processesOf } from "../gateway/support/local-cluster";
import { waitFor } from "../rig/support/wait";
import { expectSettled, HookStack } from "../support/hooks";
import { deleteAll, failureOf, localCluster, uniqueName } from "../support/clusters";
import { scratchFolder } from "../support/setup";

describe("workloads and their profiles", () => {
  const plane = new ControlPlane();
  const stack = new HookStack();
  let cluster;
  const declare = (kind, args = {}) => stack.declare(kind, uniqueName(kind)).up({ clusterId: cluster.id, ...args });

  function scriptWith(code) {
    const file = path.join(scratchFolder(), "job.py");
    fs.writeFileSync(file, code);
    return file;
  }

  before(async () => (cluster = await plane.createCluster(localCluster())));
  afterEach(async () => {
    for (const { runtime } of await plane.listSessions(cluster.id)) await plane.closeSession(cluster.id, runtime);
  });
  after(() => deleteAll(plane, cluster.id));

  it("start from the documented defaults", async () => {
    const volume = { type: "gp3", deleteOnTermination: true };
    expect((await declare("profile", { executionMode: "cluster" })).state).toMatchObject({
      driver: { volume },
      worker: { volume },
      idleTimeout: "30m",
      endpointLimit: 1,
      maxRuntimes: 10,
      whenActive: "fail",
    });
  });

  it("lose nothing when a secret, a job and a notebook are replaced, and refuse them a new Pulumi name", async () => {
    const secret = await declare("secret", { value: "a-value" });
    const etl = await declare("profile", { env: { KEY: { secret: secret.id } } });
    const job = await declare("job", { profileId: etl.id, script: scriptWith("print(1)") });
    const notebook = await declare("notebook", { profileId: etl.id });

    for (const resource of [secret, job, notebook]) {
      const { id, kind, args, state } = resource;
      expect((await resource.up(args, { replace: true })).id).toBe(id);
      const renamed = await failureOf(stack.declare(kind, "other").up({ ...args, name: state.name }));
      expect(renamed.message).toContain(`${kind}.name_taken`);
    }
    await expectSettled(secret, etl, job, notebook);
  });

  it("leave a job as it is when its profile's workers change", async () => {
    const etl = await declare("profile", { executionMode: "cluster" });
    const job = await declare("job", { profileId: etl.id, sql: "select 1" });
    await etl.edit({ worker: { maxNodes: 5 } });

    expect((await job.plan({ ...job.args, profileId: etl.id })).step).toBe("same");
    await expectSettled(job);
  });

  it("save a notebook's inline profile for others to use", async () => {
    const { profileId } = await plane.createNotebook({
      clusterId: cluster.id,
      name: "lab",
      profile: { maxRuntimes: 2 },
    });
    await declare("job", { profileId, sql: "select 1" });

    expect(await plane.describeWorkloadConfig(profileId)).toMatchObject({
      maxRuntimes: 2,
      usedBy: [{ type: "Job" }, { type: "Notebook" }],
    });
  });

  it("give a notebook the profile's lifetimes, but for those that it sets", () => {
    const profile = {
      key: "etl",
      group: "etl",
      resolved: {},
      spec: { driver: {}, idleTimeout: "30m", closeDelay: "5m", maxDuration: "24h" },
    };
    const minutes = (spec) => {
      const { notebook, expiresAt } = workloadRuntime("lab-1", { kind: "notebook", group: "lab", spec }, profile, 0);
      return [notebook.idleMs / 60_000, expiresAt / 60_000];
    };

    expect(minutes({})).toEqual([35, 1440]);
    expect(minutes({ idleTimeout: "1h" })).toEqual([65, 1440]);
    expect(minutes({ closeDelay: "0s", maxDuration: "2h" })).toEqual([30, 120]);
  });

  it("end a session after its own idle timeout and close delay", async () => {
    const etl = await declare("profile");
    // The start fails if the session has ended before it is seen to run.
    const { id } = await plane.startSession(etl.id, { idleTimeout: "1s", closeDelay: "7s" });
    const ended = async () =>
      (await plane.listSessions(cluster.id, { ended: true })).find((each) => each.id === id)?.ending;

    expect(await waitFor("the session to end", ended)).toMatchObject({
      code: "session.idle",
      message: expect.stringContaining("idle for 8s"),
    });
  });

  it("keep a profile whose catalogs an active runtime depends on, and lock its default catalog and its workers", async () => {
    const catalogs = ["one", "two"].map((name) => ({ type: "memory", name }));
    const etl = await declare("profile", { executionMode: "cluster", catalogs, defaultCatalog: "one" });
    const { runtime } = await plane.startSession(etl.id);

    expect((await failureOf(etl.destroy())).message).toMatch(
      new RegExp(`its catalogs: ${runtime} .*workload_config.in_use`),
    );
    for (const change of [{ defaultCatalog: "two" }, { worker: { maxNodes: 3 } }]) {
      expect((await failureOf(etl.edit(change))).message).toContain("workload_config.active");
    }
    await plane.closeSession(cluster.id, runtime);
    await etl.destroy();
  });

  it("give each run a fresh engine with the promised packages, whose sessions endpointLimit does not count", async () => {
    const etl = await declare("profile", { endpointLimit: 1 });
    const script = scriptWith(`import boto3, pysail, pyspark, os
from pyspark.sql import SparkSession, functions as F
sessions = [SparkSession.builder.remote(os.environ["SPARK_REMOTE"]).create() for _ in range(3)]
pid = F.udf(lambda _: str(os.getpid()))
engines = {spark.range(1).select(pid("id")).first()[0] for spark in sessions}
print("seen", pyspark.__version__[:4], len({spark.session_id for spark in sessions}), *engines)`);
    const job = await declare("job", { profileId: etl.id, script });
    const engineOfRun = async () => {
      const { id } = await plane.startRun(job.id);
      await plane.waitForRun(cluster.id, id);
      const output = await plane.getRunLogs(cluster.id, id);
      expect(output).toMatch(/^seen 4\.1\. 3 \d+$/m);
      return /^seen .* (\d+)$/m.exec(output)[1];
    };

    const [first, second] = await Promise.all([engineOfRun(), engineOfRun()]);
    expect(first).not.toBe(second);
    expect(processesOf(cluster).map(({ line }) => line)).toEqual([expect.stringContaining("gateway.cjs")]);
  });
});
