import { expect } from "expect";
import { waitFor } from "../../../rig/support/wait";
import { ONE } from "../../support/fixture";

/** A cell whose query writes to the engine's log, takes that long, and gives `7`. */
const slowQuery = (seconds: number) => `
def slow(_):
    import time
    print("under", "way", flush=True)
    time.sleep(${seconds})
    return 7
spark.range(1).select(F.udf(slow, "int")("id")).first()[0]
`;

export function faultSuite(fixture) {
  const { kind } = fixture;
  const underWay = (session: string) =>
    waitFor("the query to begin", async () => (await fixture.logs(session)).includes("under way"));

  it("tells the client of a failed install, in the installer's words", async () => {
    const profile = await fixture.profile({ libraries: { pypi: ["iniconfig==999.0"] } });
    const client = await fixture.client(profile.remote);

    const message = await client.failure(ONE);

    expect(message).toMatch(/could not start\..*iniconfig==999/s);
    await fixture.reclaimed();
    expect(await client.failure(ONE)).toBe(message);
  });

  it("tells the client why Sail would not start, without the value of its secret", async () => {
    const secret = await fixture.plane.createSecret({
      clusterId: fixture.cluster.id,
      name: "slots",
      value: "hush-hush-value",
    });
    const env = { SAIL_CLUSTER__WORKER_TASK_SLOTS: { secret: secret.id } };
    const profile = await fixture.profile({ env });
    const client = await fixture.client(profile.remote);

    const message = await client.failure(ONE);

    expect(message).toMatch(/could not start\..*worker_task_slots/is);
    const [session] = await fixture.sessions(profile, { ended: true });
    const logs = await fixture.logs(session.id).catch((error) => error.message);
    expect(logs).toMatch(/worker_task_slots/i);
    expect(JSON.stringify([message, session, logs])).not.toContain("hush-hush");
  });

  it("fails the query of an engine that dies, and never goes on with a fresh one", async () => {
    const profile = await fixture.profile();
    const client = await fixture.connected(profile.remote);
    const [{ runtime }] = await fixture.sessions(profile);
    const query = client.failure(slowQuery(600));
    await underWay(runtime);

    await kind.killEngine(fixture.cluster, runtime);

    expect(await query).toMatch(new RegExp(`runtime ${runtime}\\) has ended`));
    await fixture.reclaimed();
    await kind.killGateway(fixture.cluster);
    expect(await client.failure(ONE)).toContain("has ended");
    expect(await fixture.engines()).toEqual([]);
  });

  it("loses no session and no query when the gateway is killed, and still keeps the deadlines", async () => {
    const [kept, left] = [await fixture.profile(), await fixture.profile()];
    const [busy, quiet] = [await fixture.connected(kept.remote), await fixture.connected(kept.remote)];
    await quiet.run("spark.range(3).createTempView('kept')");
    const session = await busy.run("spark.session_id");
    await fixture.start(left, { idleTimeout: "8s" });
    const query = busy.run(slowQuery(5));
    await underWay(session);

    await kind.killGateway(fixture.cluster);

    expect(await query).toBe(7);
    expect(await quiet.run("spark.table('kept').count()")).toBe(3);
    await waitFor("the unused session to end", async () => (await fixture.sessions(left)).length === 0);
    expect(await fixture.engines()).toHaveLength(2);
  });

  it("finishes a start during which the gateway is killed", async () => {
    const profile = await fixture.profile();
    const client = await fixture.client(profile.remote);
    const query = client.run("spark.range(5).count()");
    await waitFor("the start", async () => (await fixture.sessions(profile)).length > 0);

    await kind.killGateway(fixture.cluster);

    expect(await query).toBe(5);
    expect(await fixture.engines()).toHaveLength(1);
  });
}
