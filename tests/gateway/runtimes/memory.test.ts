import fs from "node:fs";
import os from "node:os";
import { expect } from "expect";
import { LARGE_JOIN, LARGE_SORT, ROWS, SMALL_POOL } from "../../support/spilling";
import { ONE, useCluster } from "../support/fixture";
import { layout, localKind } from "../support/local-cluster";

describe("an engine's memory on a local cluster", () => {
  const fixture = useCluster(localKind);
  const clientWith = async (env = {}) => fixture.client((await fixture.profile({ env })).remote);

  it("is less than the machine's, and what it spills is in the cluster's folder until it ends", async () => {
    const client = await clientWith();
    const read = (name) => client.run(`spark.range(1).select(F.udf(lambda _: os.getenv("${name}"))("id")).first()[0]`);

    const pool = Number(await read("SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE"));
    expect(pool).toBeGreaterThan(2 ** 28);
    expect(pool).toBeLessThan(os.totalmem());
    const [folder] = JSON.parse(await read("SAIL_RUNTIME__TEMPORARY_FILES__PATHS"));
    expect(folder.startsWith(layout(fixture.cluster).home)).toBe(true);
    expect(fs.readdirSync(folder)).not.toEqual([]);

    await localKind.killEngine(fixture.cluster, (await fixture.engines())[0]);
    await fixture.reclaimed();
    expect(fs.existsSync(folder)).toBe(false);
  });

  it("is enough for a larger sort, also after a join that did not fit and was told what to change", async () => {
    const client = await clientWith(SMALL_POOL);

    expect(await client.failure(LARGE_JOIN)).toMatch(
      /ran out of memory.*100\.0 MB.*hash join cannot spill.*driver\.instanceType.*\[query\.out_of_memory]/,
    );
    const { placed, spilled } = await client.run(LARGE_SORT);
    expect(placed).toBe(ROWS);
    expect(spilled).toBeGreaterThan(100 * 2 ** 20);
  });

  it("names the volume when a query spills more than it may", async () => {
    const client = await clientWith({ ...SMALL_POOL, SAIL_RUNTIME__TEMPORARY_FILES__MAX_SIZE: String(2 ** 20) });

    expect(await client.failure(LARGE_SORT)).toMatch(/driver\.volume\.sizeGiB.*\[query\.out_of_disk]/);
    expect(await client.run(ONE)).toBe(1);
  });
});
