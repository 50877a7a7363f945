import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "expect";
import { itOnOwnCluster, ONE, type ClusterKind, SLOW } from "../../support/fixture";

export function lifetimeSuite(kind: ClusterKind) {
  itOnOwnCluster(
    kind,
    "keeps a session through its idle timeout and close delay, then tells its client why it ended",
    async (fixture) => {
      const profile = await fixture.profile({ idleTimeout: "1s", closeDelay: "9s" });
      const client = await fixture.client(profile.remote);
      await client.run("spark.range(3).createTempView('kept')");

      await sleep(2000);
      expect(await client.run("spark.table('kept').count()")).toBe(3);

      await fixture.reclaimed();
      expect(await client.failure(ONE)).toMatch(/has ended\. It was idle for 10s\..*\[session\.idle]/);
      expect(await fixture.engines()).toEqual([]);
      await client.run("spark.stop()");
      expect(await client.run(`spark = connect(remote)\n${ONE}`)).toBe(1);
    },
  );

  itOnOwnCluster(
    kind,
    "finishes a query that is silent for longer than the idle timeout, and frees a client that just exits",
    async (fixture) => {
      // The client makes several calls ahead of its query, and must not be idle between two of them.
      const profile = await fixture.profile({ idleTimeout: "6s" });
      const client = await fixture.client(profile.remote);

      expect(await client.run(`${SLOW}\nslow(8).first()[0]`)).toBe(7);

      await client.exit();
      await fixture.reclaimed();
      expect(await fixture.sessions(profile, { ended: true })).toMatchObject([{ ending: { code: "session.idle" } }]);
    },
  );

  itOnOwnCluster(kind, "stops a busy runtime at its maximum duration", async (fixture) => {
    // The duration counts the start, which takes far longer on some clusters than on others.
    const probe = await fixture.start(await fixture.profile());
    const startSeconds = probe.steps.reduce((sum, { seconds }) => sum + seconds, 0);
    await fixture.close(probe.id);
    const profile = await fixture.profile({ maxDuration: `${Math.ceil(startSeconds) + 3}s` });
    const client = await fixture.client(profile.remote);

    expect(await client.failure(`${SLOW}\nslow(100).first()`)).toContain("[runtime.max_duration]");
    await fixture.reclaimed();
  });

  itOnOwnCluster(
    kind,
    "keeps a started session warm for one client after another, until it is closed",
    async (fixture) => {
      const profile = await fixture.profile({ idleTimeout: "1s", endpointLimit: 5 });
      const session = await fixture.start(profile, { idleTimeout: "5m", maxDuration: "1h" });
      expect(Date.parse(session.expiresAt) - Date.parse(session.openedAt)).toBeCloseTo(3_600_000, -3);
      const remote = await fixture.reach(session.sparkRemote);
      const first = await fixture.client(remote);
      await first.run("spark.range(3).createTempView('warm')");
      await first.exit();
      await sleep(1500);

      const second = await fixture.client(remote);
      expect(await second.run("spark.table('warm').count()")).toBe(3);
      expect(await fixture.engines()).toEqual([session.runtime]);

      const query = second.failure(`${SLOW}\nslow(100).first()`);
      expect(await fixture.close(session.id)).toMatchObject([{ state: "ended" }]);
      expect(await query).toContain("[session.closed]");
      expect(await fixture.engines()).toEqual([]);
    },
  );
}
