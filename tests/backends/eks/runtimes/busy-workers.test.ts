import { execFileSync } from "node:child_process";
import { expect } from "expect";
import { containerPid } from "../../../rig/control";
import { LARGE_JOIN, LARGE_SORT, ROWS, SMALL_POOL } from "../../../support/spilling";
import { Client } from "../support/client";
import { podsOf, useCluster, withWorkers } from "../support/fixture";

const MIB = 2 ** 20;
const TIMEOUT_SECONDS = 6;
const QUICK_HEARTBEATS = {
  SAIL_CLUSTER__WORKER_HEARTBEAT_INTERVAL_SECS: "1",
  SAIL_CLUSTER__WORKER_HEARTBEAT_TIMEOUT_SECS: String(TIMEOUT_SECONDS),
};

describe("a worker under strain", () => {
  const fixture = useCluster();
  let profile, client;
  before(async () => {
    // With one thread, one UDF does what it otherwise takes one for each core to do.
    const env = { ...SMALL_POOL, ...QUICK_HEARTBEATS, TOKIO_WORKER_THREADS: "1" };
    profile = await fixture.profile({ ...withWorkers(1), env });
    client = new Client(profile.sparkRemote);
    await client.count();
  });
  const workers = () => podsOf(profile, "worker").map(({ metadata }) => metadata.name);

  it("is kept through a UDF that takes longer than the heartbeats' timeout", async () => {
    const before = workers();
    const slow = `F.udf(lambda _: time.sleep(${TIMEOUT_SECONDS + 3}) or os.environ["HOSTNAME"])`;

    expect(await client.run(`spark.range(1).select(${slow}("id")).first()[0]`)).toBe(before[0]);
    expect(workers()).toEqual(before);
  });

  it("spills a sort that is larger than its pool", async () => {
    const { placed, spilled } = await client.run(LARGE_SORT);

    expect(placed).toBe(ROWS);
    expect(spilled).toBeGreaterThan(100 * MIB);
  });

  it("explains a join that is larger than its pool", async () => {
    expect(await client.failure(LARGE_JOIN)).toMatch(/worker\.instanceType.*\[query\.out_of_memory]/);
  });

  it("is replaced when its whole pod falls silent, though Kubernetes has not noticed", async () => {
    const [{ metadata }] = podsOf(profile, "worker");
    const pid = await containerPid(metadata.namespace, metadata.name);
    const group = -Number(execFileSync("ps", ["-o", "pgid=", "-p", String(pid)], { encoding: "utf8" }));
    process.kill(group, "SIGSTOP");
    try {
      const pods = Object.keys(await client.inEachPod());
      expect(pods).toHaveLength(1);
      expect(pods).not.toContain(metadata.name);
    } finally {
      process.kill(group, "SIGCONT");
    }
  });
});
