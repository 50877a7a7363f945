import { expect } from "expect";
import { localStores } from "../../../provider/backends/local/stores";
import { RecordStore } from "../../../provider/control-plane/records/record-store";
import { recordUsage } from "../../../provider/control-plane/usage/ledger";
import { totalUsage, usageEntry } from "../../../provider/model/runtimes/usage";
import { scratchFolder } from "../../support/setup";

const HOUR = 3_600_000;
const size = {
  driver: { instance: { vcpus: 8, memoryMiB: 16_384 } },
  worker: { instance: { vcpus: 16, memoryMiB: 131_072 } },
};

/** Waits an hour for a node, and runs for two. It has four workers in the first of those, and one in the second. */
function runtime(key, start = 0, workload = { kind: "job", name: "daily" }) {
  const steps = [
    { step: "requested", at: start },
    { step: "adding capacity", at: start },
    { step: "starting Sail", at: start + HOUR },
  ];
  return {
    key,
    workload,
    profileName: "etl",
    size,
    steps,
    workers: [
      [start + HOUR, 4],
      [start + 2 * HOUR, 1],
    ],
    endedAt: start + 3 * HOUR,
  };
}

describe("usage", () => {
  const total = (runtimes, since = 0, until = Infinity, now = 0) =>
    totalUsage(
      runtimes.map((one) => usageEntry(one, now)),
      since,
      until,
    );

  it("counts the driver from when it has a node, and workers as they come and go", () => {
    const row = {
      type: "job",
      name: "daily",
      profile: "etl",
      runtimes: 2,
      vcpuHours: 2 * (2 * 8 + 5 * 16),
      gibHours: 2 * (2 * 16 + 5 * 128),
    };
    expect(total([runtime("a"), runtime("b", 9 * HOUR)])).toEqual([row]);
  });

  it("counts only the part within the period, and an active runtime until now", () => {
    expect(total([runtime("a")], 1.5 * HOUR, 2.5 * HOUR)).toMatchObject([{ vcpuHours: 8 + 2.5 * 16 }]);
    const active = { ...runtime("a", 0, { kind: "connection" }), endedAt: undefined };
    expect(total([active], 0, Infinity, 4 * HOUR)).toMatchObject([{ type: "session", vcpuHours: 3 * 8 + 6 * 16 }]);
  });

  it("is nothing for a runtime that never got a node", () => {
    expect(
      total([
        {
          ...runtime("a"),
          workers: [],
          steps: [
            { step: "scheduling", at: 0 },
            { step: "stopping", at: HOUR },
          ],
        },
      ]),
    ).toEqual([]);
  });

  it("is recorded once however often a restarted gateway tries, and dropped after 400 days", async () => {
    const store = new RecordStore(localStores(scratchFolder()));
    await store.resources().put({ cluster: "main", kind: "cluster", key: "main" }, { format: 1 }, undefined);
    const kept = async () =>
      (await store.usage.list({ cluster: "main", kind: "usage" })).flatMap(({ value }) =>
        value.entries.map((entry) => entry.runtime),
      );
    await Promise.all(["a", "a", "b"].map((key) => recordUsage(store, "main", runtime(key))));
    await recordUsage(store, "main", runtime("c", 400 * 24 * HOUR));
    expect((await kept()).sort()).toEqual(["a", "b", "c"]);
    await recordUsage(store, "main", runtime("d", 401 * 24 * HOUR));
    expect((await kept()).sort()).toEqual(["c", "d"]);
  });
});
