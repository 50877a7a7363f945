import { expect } from "expect";
import { BUCKET } from "../../../rig/names";
import { waitFor } from "../../../rig/support/wait";
import { baseNameOf, kubectl, s3 } from "../../../support/cloud";
import { failureOf, uniqueName } from "../../../support/clusters";
import { Client } from "../support/client";
import { nodesOf, nothingLeftOf, plane, podsOf, readyPods, recordsOf, useCluster, zoneOf } from "../support/fixture";

const AWKWARD = 'a$$b $(HOME) "quoted"\nsecond line';

describe("a cluster-mode profile on EKS", function () {
  this.timeout(240_000);
  const fixture = useCluster({ consolidationDelay: "2s" });
  const prefix = uniqueName("events");
  const clients = [];
  let profile;

  before(async () => {
    const clusterId = fixture.cluster.id;
    const lake = await plane.createDataTarget({
      name: "lake",
      clusterId,
      uri: `s3://${BUCKET}/${prefix}`,
      access: ["read", "write"],
    });
    profile = await plane.createWorkloadConfig({
      name: uniqueName("etl-large"),
      clusterId,
      executionMode: "cluster",
      driver: { instanceType: "c8g.2xlarge", volume: { sizeGiB: 100 } },
      worker: { instanceType: "r8g.4xlarge", maxNodes: 4, volume: { type: "io2", sizeGiB: 500, iops: 8000 } },
      libraries: { pypi: ["httpx==0.28.1"] },
      env: { TZ: "UTC", AWKWARD },
      dataTargets: [lake.id],
      endpointLimit: 2,
    });
  });

  it("has no pod and no node until a client connects", () => {
    expect([podsOf(profile), nodesOf(profile, "driver"), nodesOf(profile, "worker")]).toEqual([[], [], []]);
  });

  it("spreads the very first query over all its workers, which have the libraries and the exact env", async () => {
    clients.push(new Client(profile.sparkRemote));
    const seen = await clients[0].inEachPod('[__import__("httpx").__version__, os.environ["AWKWARD"]]');
    const workers = podsOf(profile, "worker").map(({ metadata }) => metadata.name);
    expect(workers).toHaveLength(4);
    expect(seen).toEqual(Object.fromEntries(workers.map((name) => [name, ["0.28.1", AWKWARD]])));
  });

  it("records each step of the start", () => {
    const steps = recordsOf(fixture.cluster)[0].steps.map(({ step }) => step);
    expect(steps).toEqual(expect.arrayContaining(["requested", "installing libraries", "running"]));
  });

  it("gives each pod most of a node of the profile's own, in one zone, and shows no secret in a spec", () => {
    const [drivers, workers] = ["driver", "worker"].map((role) => nodesOf(profile, role));
    const placed = (part) =>
      podsOf(profile, part)
        .map(({ spec }) => spec.nodeName)
        .sort();
    const names = (nodes) => nodes.map(({ metadata }) => metadata.name).sort();
    expect([placed("driver"), placed("worker")]).toEqual([names(drivers), names(workers)]);
    expect(new Set([...drivers, ...workers].map(zoneOf)).size).toBe(1);

    const [driver] = podsOf(profile, "driver");
    const [worker] = podsOf(profile, "worker");
    expect(parseInt(worker.spec.containers[0].resources.requests.memory)).toBeGreaterThan(110 * 1024);
    expect(driver.metadata.annotations["karpenter.sh/do-not-disrupt"]).toBe("true");
    for (const { spec } of [driver, worker]) {
      expect(spec.containers[0].image.endsWith(`@${profile.imageDigest}`)).toBe(true);
      expect(spec.activeDeadlineSeconds).toBeGreaterThan(24 * 3600);
    }
    expect(JSON.stringify(podsOf(profile))).not.toContain("second line");
  });

  it("writes to the granted prefix", async () => {
    const uri = `s3://${BUCKET}/${prefix}/out/`;
    const total = await clients[0].run(`
      spark.range(1000).groupBy((F.col("id") % 10).alias("key")).count().write.parquet("${uri}")
      spark.read.parquet("${uri}").agg(F.sum("count")).first()[0]
    `);
    expect(total).toBe(1000);
    expect((await s3.listObjectsV2({ Bucket: BUCKET, Prefix: `${prefix}/out/` })).KeyCount).toBeGreaterThan(0);
  });

  it("gives a second session a pool of its own, beside the same driver", async () => {
    clients.push(new Client(profile.sparkRemote));
    const second = Object.keys(await clients[1].inEachPod());
    const first = Object.keys(await clients[0].inEachPod());
    const workers = await readyPods(profile, "worker", 8);
    expect([...first, ...second].sort()).toEqual(workers.map(({ metadata }) => metadata.name).sort());
    expect(new Set(workers.map(({ spec }) => spec.nodeName)).size).toBe(8);
    expect(podsOf(profile, "driver")).toHaveLength(1);
  });

  it("refuses an edit while they run, and makes it with drain once they have ended", async () => {
    const changes = { worker: { instanceType: "r8g.2xlarge", maxNodes: 3 }, libraries: null, idleTimeout: "10s" };
    expect((await failureOf(plane.updateWorkloadConfig(profile.id, changes))).message).toContain(
      recordsOf(fixture.cluster)[0].key,
    );

    const editing = plane.updateWorkloadConfig(profile.id, { ...changes, whenActive: "drain" });
    await waitFor("the drain", () =>
      kubectl(`get configmaps -n ${baseNameOf(fixture.cluster)} -o json`).includes('purpose\\":\\"drain'),
    );
    expect(await clients[0].count()).toBe(10);
    await Promise.all(clients.map((client) => client.stop()));
    expect((await editing).worker.maxNodes).toBe(3);
    expect(podsOf(profile)).toEqual([]);
  });

  it("frees every pod and node of a client that just exits", async () => {
    await plane.updateWorkloadConfig(profile.id, { executionMode: "standalone", worker: null });
    const client = new Client(profile.sparkRemote);
    expect(await client.count()).toBe(10);
    expect(podsOf(profile)).toHaveLength(1);
    await client.exit();
    await nothingLeftOf(profile);
    await waitFor("the nodes to go", () => [...nodesOf(profile, "driver"), ...nodesOf(profile, "worker")].length === 0);
  });
});
