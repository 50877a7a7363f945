// Queries on about 160 MB, which is more than SMALL_POOL.

/** With one partition, whether a query fits does not depend on the order in which threads run. */
export const SMALL_POOL = {
  SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE: String(100 * 2 ** 20),
  SAIL_EXECUTION__DEFAULT_PARALLELISM: "1",
};

export const ROWS = 400_000;

/** Its `k` has each number below ROWS once, out of order. */
const TABLE = `(SELECT id, id * 7919 % ${ROWS} AS k, concat(id, repeat('x', 400)) AS text FROM range(0, ${ROWS}, 1, 1))`;

/** A cell that sorts. It gives the number of rows that came in their place, and the bytes on disk as they came. */
export const LARGE_SORT = `
def check(batches):
    import glob, json, os, pyarrow as pa, pyarrow.compute as pc
    folders = json.loads(os.environ.get("SAIL_RUNTIME__TEMPORARY_FILES__PATHS", "[]"))
    placed, spilled = 0, None
    for batch in batches:
        if spilled is None:
            files = [file for folder in folders for file in glob.glob(folder + "/datafusion-*/.*")]
            spilled = sum(map(os.path.getsize, files))
        placed += pc.sum(pc.equal(batch["k"], batch["place"])).as_py()
    yield pa.record_batch({"placed": [placed], "spilled": [spilled]})

ranked = spark.sql("SELECT k, text, row_number() OVER (ORDER BY k) - 1 AS place FROM ${TABLE}")
ranked.mapInArrow(check, "placed long, spilled long").collect()[0].asDict()
`;

export const LARGE_JOIN = `spark.sql("""
  SELECT count(*), max(length(a.text) + length(b.text)) FROM ${TABLE} a JOIN ${TABLE} b ON a.id = b.k
""").first()[0]`;
