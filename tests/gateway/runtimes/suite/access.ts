import { expect } from "expect";
import { failureOf } from "../../../support/clusters";
import { ONE } from "../../support/fixture";

const runtimesOf = (sessions) => new Set(sessions.map(({ runtime }) => runtime)).size;

export function accessSuite(fixture) {
  it("refuses a wrong token and a missing one with a clean message, and starts nothing", async () => {
    const profile = await fixture.profile();
    const client = await fixture.client(`${profile.remote}x`);

    expect(await client.failure(ONE)).toMatch(/^SparkConnectGrpcException: The token is not valid.*bad_token]$/);
    await client.run("spark = connect(remote.split(';')[0])");
    expect(await client.failure(ONE)).toContain("has no token in x-sail-token");
    expect(await fixture.sessions(profile, { ended: true })).toEqual([]);
  });

  it("opens no new session with a token that was replaced, and keeps the open one", async () => {
    const profile = await fixture.profile();
    const client = await fixture.connected(profile.remote);

    const rotated = await fixture.plane.updateWorkloadConfig(profile.id, { tokenVersion: 2 });

    expect(await client.run(ONE)).toBe(1);
    expect(await client.failure(`spark = connect(remote)\n${ONE}`)).toContain("[gateway.bad_token]");
    const remote = await fixture.reach(rotated.sparkRemote);
    expect(await client.run(`spark = connect("${remote}")\n${ONE}`)).toBe(1);
  });

  it("lets one profile's token neither use nor stop another profile's session", async () => {
    const [mine, theirs] = [await fixture.profile(), await fixture.profile()];
    const client = await fixture.connected(theirs.remote);

    await client.run(`other = connect("${mine.remote};session_id=" + spark.session_id)`);

    expect(await client.failure("other.sql('select 1').collect()")).toContain("[session.forbidden]");
    expect(await client.failure("other.client.release_session()")).toContain("[session.forbidden]");
    expect(await client.run(ONE)).toBe(1);
    expect(await fixture.sessions(mine)).toEqual([]);
  });

  it("shares a runtime among endpointLimit sessions, and refuses one runtime past maxRuntimes", async () => {
    const profile = await fixture.profile({ endpointLimit: 2, maxRuntimes: 2 });
    const client = await fixture.client(profile.remote);

    const outcomes = await client.run(`
      from concurrent.futures import ThreadPoolExecutor
      def attempt(session):
          try:
              return session.sql("select 1").first()[0]
          except Exception as error:
              return str(error)
      list(ThreadPoolExecutor(5).map(attempt, [connect(remote) for _ in range(5)]))
    `);

    expect(outcomes.sort()).toEqual([1, 1, 1, 1, expect.stringContaining("maxRuntimes: 2")]);
    expect(runtimesOf(await fixture.sessions(profile))).toBe(2);
    expect(await fixture.engines()).toHaveLength(2);
    expect((await failureOf(fixture.start(profile))).code).toBe("workload_config.full");
  });

  it("keeps the sessions of a shared runtime apart, and stops it with the last of them", async () => {
    const profile = await fixture.profile({ endpointLimit: 2, maxRuntimes: 1 });
    const client = await fixture.client(profile.remote);
    await client.run("first = connect(remote); first.range(3).createTempView('mine')");
    expect(await client.run("spark.catalog.tableExists('mine')")).toBe(false);

    await client.run("first.stop()");
    expect(await client.run(ONE)).toBe(1);
    expect(await fixture.sessions(profile)).toMatchObject([{ state: "running" }]);

    expect(await client.run(`spark.stop(); spark = connect(remote)\n${ONE}`)).toBe(1);
    expect(runtimesOf(await fixture.sessions(profile, { ended: true }))).toBe(2);
  });
}
