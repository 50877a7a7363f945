import type { RuntimeRecord } from "./record";

type Counts = NonNullable<RuntimeRecord["workers"]>;

const MAX_COUNTS = 100;

/** Merges the two neighbours that cover the least time into their mean, which keeps the node-hours. */
function merged(counts: Counts): Counts {
  const merges = counts.flatMap(([from, first], index) => {
    const [[middle, second] = [], [to] = []] = counts.slice(index + 1, index + 3);
    if (middle === undefined || second === undefined || to === undefined) return [];
    const mean = to > from ? (first * (middle - from) + second * (to - middle)) / (to - from) : second;
    return { index, from, mean, ms: to - from };
  });
  const [shortest] = merges.sort((one, other) => one.ms - other.ms);
  return shortest ? counts.toSpliced(shortest.index, 2, [shortest.from, shortest.mean]) : counts;
}

export function withWorkerCount(runtime: RuntimeRecord, count: number | undefined, now: number): RuntimeRecord {
  const { workers = [] } = runtime;
  if (count === undefined || count === (workers.at(-1)?.[1] ?? 0)) return runtime;
  const next: Counts = [...workers, [now, count]];
  return { ...runtime, workers: next.length > MAX_COUNTS ? merged(next) : next };
}
