import { createHash } from "node:crypto";
import { beginParts, nextPart } from "../parts/declare";

export const FULL = process.env.FAULTS === "full";
export const SEED = Number(process.env.FAULTS_SEED ?? 1);
if (!Number.isSafeInteger(SEED)) throw new Error("FAULTS_SEED must be a whole number.");

/** Choices that depend only on the seed and the label, and so not on which other tests run. */
export class Dice {
  private rolls = 0;

  constructor(private readonly label: string) {}

  below(bound: number) {
    return createHash("sha256").update(`${SEED} ${this.label} ${this.rolls++}`).digest().readUInt32BE() % bound;
  }

  pick<T>(items: readonly T[]) {
    return items[this.below(items.length)];
  }

  /** In the full set all the items, and otherwise `quick` of them, in a random order. */
  sample<T>(items: readonly T[], quick: number) {
    const shuffled = items.map((item) => ({ item, rank: this.below(2 ** 32) })).sort((a, b) => a.rank - b.rank);
    return shuffled.slice(0, FULL ? undefined : quick).map(({ item }) => item);
  }
}

/** A suite in which a failure says how to repeat it. It is a part of the full set, or several with `nextPart`. */
export function faultSuite(title: string, body: () => void) {
  describe(title, function () {
    this.timeout(FULL ? 3_600_000 : 600_000);
    afterEach(function () {
      if (this.currentTest.state !== "failed") return;
      console.log(`      To repeat: FAULTS=${FULL ? "full" : "quick"} FAULTS_SEED=${SEED} npm run faults`);
    });
    beginParts(this);
    body();
  });
}

/** Declares a long test `count` times in the full set, as parts that each try the cases whose index `isOwn`. */
export function inShares(
  count: number,
  title: string,
  declare: (title: string, isOwn: (at: number) => boolean) => void,
) {
  if (!FULL || count === 1) return declare(title, () => true);
  for (let share = 0; share < count; share++) {
    const own = `${title}, ${share + 1} of ${count}`;
    nextPart(own);
    declare(own, (at) => at % count === share);
  }
}

/**
 * An `it` for tests that mostly wait and do not disturb each other. In the quick set, the first of them starts all.
 * Call it inside `describe`, ahead of hooks that clean up.
 */
export function sideBySide() {
  const tests = new Map<() => Promise<unknown>, Promise<unknown> | undefined>();
  after(() => Promise.allSettled(tests.values()));
  return (title: string, test: () => Promise<unknown>) => {
    tests.set(test, undefined);
    it(title, () => {
      for (const each of FULL ? [test] : tests.keys()) {
        if (!tests.get(each))
          tests
            .set(each, each())
            .get(each)
            .catch(() => undefined);
      }
      return tests.get(test);
    });
  };
}

/** Runs every case, `lanes` at a time, and then fails with all that failed, each under its `title`. */
export async function tryEach<T extends { title: string }>(
  cases: readonly T[],
  lanes: number,
  work: (each: T, lane: number) => Promise<unknown>,
) {
  if (cases.length === 0) throw new Error("There is nothing to try.");
  const failures = [];
  const queue = cases.values();
  let [done, reportAt] = [0, Date.now() + 30_000];
  async function runLane(_, lane) {
    for (const each of queue) {
      await work(each, lane).catch((error) => {
        failures.push(`${each.title}:\n${error.stack || error.message}`);
        if (FULL) console.log(`      Failed: ${failures.at(-1)}`);
        process.emit("caseFailed");
      });
      done++;
      if (Date.now() < reportAt) continue;
      console.log(`      ${done} of ${cases.length} tried, ${failures.length} failed`);
      reportAt = Date.now() + 30_000;
    }
  }
  await Promise.all(Array.from({ length: lanes }, runLane));
  if (failures.length > 0) throw new Error(`${failures.length} of ${cases.length} failed.\n\n${failures.join("\n\n")}`);
  if (FULL) console.log(`      ${cases.length} tried`);
}
