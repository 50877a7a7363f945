import { expect } from "expect";
import { useCluster } from "../gateway/support/fixture";
import { gatewaysOf, localKind } from "../gateway/support/local-cluster";
import { waitFor } from "../rig/support/wait";
import { nextPart, withoutRig } from "./parts/declare";
import { Line } from "./support/line";
import { Dice, faultSuite, FULL } from "./support/seed";

/** Each gives how many rows came, and whether they are exactly the numbers below that. */
const READERS = `
import numpy
def judged(ids):
    return [len(ids), bool((numpy.sort(ids) == numpy.arange(len(ids))).all())]
def toArrow(rows):
    return judged(spark.range(rows).toArrow()["id"].to_numpy())
def gathered(rows):
    # A range comes in batches of 1,024 rows at most. A filter gathers those to Sail's batch size.
    ids = spark.range(rows).where("id % 2 < 2").toArrow()["id"]
    assert max(map(len, ids.chunks)) > 1024
    assert rows < 5_000_000 or max(chunk.nbytes for chunk in ids.chunks) > 8 << 20
    return judged(ids.to_numpy())
def toLocalIterator(rows):
    return judged(numpy.array([row.id for row in spark.range(rows).toLocalIterator()]))
`;

const ROUNDS = FULL ? 9 : 1;
// PySpark takes seconds over the batches of the longest, so that is broken only once in each way.
const RESULTS = [
  { title: "8 million rows", rows: 8_000_000, rounds: 1 },
  { title: "small batches", batch: 64, rows: 40_000 },
  ...(FULL ? [{ title: "Sail's own batches", rows: 2_500_000, reader: "gathered" }] : []),
  { title: "batches of 16 MB", batch: 2_000_000, rows: 12_000_000, reader: "gathered" },
  { title: "an iterator", batch: 1024, rows: 200_000, reader: "toLocalIterator" },
];

faultSuite("a result whose way to the client breaks", () => {
  withoutRig();
  const fixture = useCluster(localKind);

  async function restart(signal) {
    for (const { pid } of gatewaysOf(fixture.cluster)) process.kill(pid, signal);
    await waitFor("the gateway to end", () => gatewaysOf(fixture.cluster).length === 0);
    await fixture.plane.updateCluster(fixture.cluster.id, {});
  }
  const BREAKS = { cut: undefined, SIGTERM: () => restart("SIGTERM"), SIGKILL: () => restart("SIGKILL") };

  for (const { title, batch, rows, reader = "toArrow", rounds = ROUNDS } of RESULTS) {
    nextPart(title);
    it(`is never short of rows, with ${title}`, async () => {
      const dice = new Dice(title);
      const profile = await fixture.profile({ env: batch ? { SAIL_EXECUTION__BATCH_SIZE: String(batch) } : {} });
      const { line, remote } = await Line.to(profile.remote);
      const outcomes = { whole: 0, refused: 0 };
      try {
        const client = await fixture.connected(remote);
        await client.run(READERS);
        for (let round = 0; round < rounds; round++) {
          for (const [how, meanwhile] of Object.entries(BREAKS)) {
            // The first is where the engine still has most of the result to send.
            const at = round === 0 ? Math.floor((rows * 8) / 5) : 1 + dice.below(rows * 8);
            line.breakAt(at, meanwhile);

            const outcome = await client.run(`${reader}(${rows})`).catch((error) => error.message);

            expect(await line.hasBroken()).toBe(true);
            // Only the gateway that died may have had the end of a result, or tiny batches that Sail no longer keeps.
            // And no gateway keeps a batch of over 8 MiB, which matters once Sail has sent the end.
            const mayBeLost = how === "cut" ? batch > 1e6 && at > rows * 4 : round > 0 || batch < 100;
            const mayRefuse = mayBeLost && /\[query\.incomplete\]/.test(outcome);
            if (!mayRefuse) expect({ how, at, outcome }).toEqual({ how, at, outcome: [rows, true] });
            outcomes[mayRefuse ? "refused" : "whole"]++;
          }
        }
      } finally {
        line.close();
      }
      if (FULL) console.log(`      ${outcomes.whole} whole, ${outcomes.refused} ended in query.incomplete`);
    });
  }
});
