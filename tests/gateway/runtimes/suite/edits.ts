import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "expect";
import { waitFor } from "../../../rig/support/wait";
import { failureOf } from "../../../support/clusters";
import { itOnOwnCluster, ONE } from "../../support/fixture";

const COLOUR = `spark.range(1).select(F.udf(lambda _: os.environ.get("COLOUR"))("id")).first()[0]`;

export function editSuite(fixture) {
  const { plane } = fixture;

  async function change(profile, edit) {
    const [context, id] = await fixture.library.open("profile", profile.id);
    return (await context.store.resources().mutate(id, edit)).value;
  }
  const recordOf = (profile) => change(profile, () => undefined);

  it("refuses an edit while a runtime is active, and takes it straight after spark.stop()", async () => {
    const profile = await fixture.profile();
    const client = await fixture.connected(profile.remote);
    const [{ runtime }] = await fixture.sessions(profile);
    const edit = () => plane.updateWorkloadConfig(profile.id, { env: { COLOUR: "red" } });

    expect(await failureOf(edit())).toMatchObject({
      code: "workload_config.active",
      problem: expect.stringContaining(runtime),
    });
    await plane.updateWorkloadConfig(profile.id, {});
    expect(await client.run(COLOUR)).toBeNull();

    await client.run("spark.stop()");
    await edit();
    expect(await client.run(`spark = connect(remote)\n${COLOUR}`)).toBe("red");
  });

  it("holds a new session while an editor's mark lasts", async () => {
    const profile = await fixture.profile();
    const client = await fixture.client(profile.remote);
    const expiresAt = Date.now() + 2000;
    await change(profile, (record) => ({ ...record, mark: { id: "editor", purpose: "edit", expiresAt } }));

    expect(await client.run(ONE)).toBe(1);

    const [session, ...others] = await fixture.sessions(profile, { ended: true });
    expect(Date.parse(session.openedAt)).toBeGreaterThanOrEqual(expiresAt);
    expect(others).toEqual([]);
  });

  it("deletes a profile only once its running work has ended, and admits nothing meanwhile", async () => {
    const profile = await fixture.profile();
    const client = await fixture.connected(profile.remote);

    const deletion = plane.deleteWorkloadConfig(profile.id);
    await waitFor("the deletion to begin", async () => (await recordOf(profile)).deleting);

    expect(await client.failure("connect(remote).range(1).count()")).toContain("[workload_config.deleting]");
    expect(await client.run(ONE)).toBe(1);
    await client.run("spark.stop()");
    await deletion;
    expect(await fixture.engines()).toEqual([]);
  });

  itOnOwnCluster(
    fixture.kind,
    "drains: refuses new sessions, leaves a connected one alone, and edits once its client is gone",
    async (fixture) => {
      const profile = await fixture.profile({ whenActive: "drain" });
      const client = await fixture.connected(profile.remote);

      const edit = plane.updateWorkloadConfig(profile.id, { env: { COLOUR: "green" } });
      await waitFor("the drain to begin", async () => (await recordOf(profile)).mark);

      expect(await client.failure("connect(remote).range(1).count()")).toContain("[workload_config.draining]");
      await sleep(6000);
      expect(await client.run(COLOUR)).toBeNull();
      await client.kill();
      await edit;
      expect(await (await fixture.client(profile.remote)).run(COLOUR)).toBe("green");
    },
  );
}
