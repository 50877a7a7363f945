"""Writes to a path."""

from pathlib import Path

from harness import after, attempt, case, files, frame, new, old, rows
from pyspark.sql import functions as F

MODES = ["append", "overwrite", "error", "ignore"]
FORMATS = ["parquet", "csv", "json", "avro", "delta"]
MAIN_FORMATS = ["parquet", "delta"]
DYNAMIC = "spark.sql.sources.partitionOverwriteMode"


def read(spark, format, path):
    reader = spark.read.format(format)
    if format == "csv":
        reader = reader.schema("id int, day string")
    return reader.load(path).select("id", "day")


@case(format=FORMATS, mode=MODES)
def save_to_new_path(spark, path, format, mode):
    return after(lambda: new(spark).write.save(path, format, mode), lambda: read(spark, format, path))


@case(format=FORMATS, mode=MODES)
def save_to_used_path(spark, path, format, mode):
    old(spark).write.save(path, format)
    return after(lambda: new(spark).write.save(path, format, mode), lambda: read(spark, format, path))


@case(format=["text", "orc", "xml"], mode=MODES)
def save_one_column(spark, path, format, mode):
    old(spark).select("day").write.save(path, format, rowTag="row")
    return after(
        lambda: new(spark).select("day").write.save(path, format, mode, rowTag="row"),
        lambda: spark.read.load(path, format, rowTag="row"),
    )


@case(format=["parquet", "csv", "json", "delta"], mode=MODES)
def save_partitioned(spark, path, format, mode):
    old(spark).write.save(path, format, partitionBy="day")
    return after(lambda: new(spark).write.save(path, format, mode, "day"), lambda: read(spark, format, path))


@case(format=MAIN_FORMATS)
def dynamic_overwrite_by_setting(spark, path, format):
    old(spark).write.save(path, format, partitionBy="day")

    def write():
        spark.conf.set(DYNAMIC, "dynamic")
        new(spark).write.save(path, format, "overwrite", "day")

    return after(write, lambda: read(spark, format, path))


@case(format=MAIN_FORMATS)
def dynamic_overwrite_by_option(spark, path, format):
    old(spark).write.save(path, format, partitionBy="day")
    return after(
        lambda: new(spark).write.save(path, format, "overwrite", "day", partitionOverwriteMode="dynamic"),
        lambda: read(spark, format, path),
    )


@case()
def overwrite_partition_folder(spark, path):
    old(spark).write.parquet(path, partitionBy="day")
    new(spark).drop("day").write.parquet(f"{path}/day=b", "overwrite")
    return rows(read(spark, "parquet", path))


@case(format=MAIN_FORMATS)
def overwrite_own_input(spark, path, format):
    old(spark).write.save(path, format)
    changed = read(spark, format, path).withColumn("id", F.col("id") + 10)
    return after(lambda: changed.write.save(path, format, "overwrite"), lambda: read(spark, format, path))


@case()
def overwrite_own_cached_input(spark, path):
    old(spark).write.parquet(path)
    cached = spark.read.parquet(path).cache()
    cached.count()
    return after(lambda: cached.write.parquet(path, "overwrite"), lambda: read(spark, "parquet", path))


@case(format=MAIN_FORMATS)
def append_own_input(spark, path, format):
    old(spark).write.save(path, format)
    read(spark, format, path).write.save(path, format, "append")
    return rows(read(spark, format, path))


@case(format=MAIN_FORMATS, mode=["append", "overwrite"])
def failing_write(spark, path, format, mode):
    old(spark).write.save(path, format)
    failing = spark.range(3, 5).selectExpr("int(id) id", "if(id = 4, raise_error('bad'), 'c') day")
    return after(lambda: failing.coalesce(1).write.save(path, format, mode), lambda: read(spark, format, path))


@case(format=MAIN_FORMATS)
def overwrite_with_no_rows(spark, path, format):
    old(spark).write.save(path, format)
    return after(
        lambda: new(spark).where("id < 0").write.save(path, format, "overwrite"), lambda: read(spark, format, path)
    )


@case()
def overwrite_spares_neighbour(spark, path):
    old(spark).write.parquet(f"{path}/sales")
    old(spark).write.parquet(f"{path}/sales2")
    new(spark).write.parquet(f"{path}/sales", "overwrite")
    return rows(read(spark, "parquet", f"{path}/sales2"))


@case(name=["sales 2", "sales#2", "sales%32", "sales[2]"])
def overwrite_odd_folder(spark, path, name):
    for neighbour in ["sales", "sales2"]:
        old(spark).coalesce(1).write.parquet(f"{path}/{neighbour}")
    outcome = attempt(lambda: new(spark).coalesce(1).write.parquet(f"{path}/{name}", "overwrite"))
    kept = [rows(read(spark, "parquet", f"{path}/{neighbour}")) for neighbour in ["sales", "sales2"]]
    return f"{outcome}, beside {' and '.join(kept)}"


@case()
def path_with_extension(spark, path):
    old(spark).write.parquet(f"{path}.parquet")
    new(spark).write.parquet(f"{path}.parquet", "append")
    return rows(read(spark, "parquet", f"{path}.parquet"))


@case(mode=["append", "overwrite"])
def parquet_onto_delta(spark, path, mode):
    old(spark).write.save(path, "delta")
    return after(lambda: new(spark).write.parquet(path, mode), lambda: read(spark, "delta", path))


@case(format=MAIN_FORMATS, day=["null", "''", "'a/b'", "'a b:c%'"])
def odd_partition_value(spark, path, format, day):
    data = old(spark).withColumn("day", F.expr(f"if(id = 2, {day}, day)"))
    return after(lambda: data.write.save(path, format, partitionBy="day"), lambda: read(spark, format, path))


@case(day=["7", "date'2024-01-02'"])
def partition_column_type(spark, path, day):
    frame(spark, f"(1, {day})").write.parquet(path, partitionBy="day")
    return dict(spark.read.parquet(path).dtypes)["day"]


@case()
def base_path(spark, path):
    old(spark).write.parquet(path, partitionBy="day")
    return rows(spark.read.option("basePath", path).parquet(f"{path}/day=a"))


@case()
def success_marker(spark, path):
    old(spark).write.parquet(path)
    return Path(path, "_SUCCESS").exists()


@case(by=["option", "setting"])
def max_records_per_file(spark, path, by):
    writer = spark.range(6).coalesce(1).write
    if by == "option":
        writer = writer.option("maxRecordsPerFile", 2)
    else:
        spark.conf.set("spark.sql.files.maxRecordsPerFile", 2)
    writer.parquet(path)
    return f"{len(files(path))} files"


@case(call=["coalesce", "repartition"])
def one_file(spark, path, call):
    getattr(spark.range(0, 50_000, 1, 4), call)(1).write.parquet(path)
    return f"{len(files(path))} files"


@case()
def insert_overwrite_directory(spark, path):
    old(spark).write.parquet(path)
    spark.sql(f"INSERT OVERWRITE DIRECTORY '{path}' USING parquet SELECT 3 id, 'b' day")
    return rows(read(spark, "parquet", path))


@case(condition=["day = 'b'", "day = 'a'"])
def replace_where(spark, path, condition):
    old(spark).write.save(path, "delta", partitionBy="day")
    return after(
        lambda: new(spark).write.save(path, "delta", "overwrite", replaceWhere=condition),
        lambda: read(spark, "delta", path),
    )


@case()
def replace_where_on_new_path(spark, path):
    new(spark).write.save(path, "delta", "overwrite", replaceWhere="day = 'b'")
    return rows(read(spark, "delta", path))


@case(how=["append", "append mergeSchema", "overwrite", "overwrite overwriteSchema"])
def delta_new_column(spark, path, how):
    old(spark).write.save(path, "delta")
    mode, *options = how.split()
    wider = new(spark).withColumn("extra", F.upper("day"))
    return after(
        lambda: wider.write.save(path, "delta", mode, **dict.fromkeys(options, "true")),
        lambda: spark.read.load(path, "delta"),
    )


@case()
def delta_new_constant_column(spark, path):
    old(spark).write.save(path, "delta")
    wider = new(spark).withColumn("extra", F.lit("B"))
    return after(
        lambda: wider.write.save(path, "delta", "append", mergeSchema=True), lambda: spark.read.load(path, "delta")
    )


@case(merge=["true", "false"])
def delta_new_column_beside_not_null(spark, path, merge):
    frame(spark, "(1, 'a'), (2, 'b')").write.save(path, "delta")
    wider = new(spark).withColumn("extra", F.upper("day"))
    return after(
        lambda: wider.write.save(path, "delta", "append", mergeSchema=merge), lambda: spark.read.load(path, "delta")
    )


@case()
def delta_auto_merge(spark, path):
    old(spark).write.save(path, "delta")
    spark.conf.set("spark.databricks.delta.schema.autoMerge.enabled", "true")
    new(spark).withColumn("extra", F.upper("day")).write.save(path, "delta", "append")
    return rows(spark.read.load(path, "delta"))


@case()
def delta_append_fraction_to_int(spark, path):
    old(spark).write.save(path, "delta")
    return after(
        lambda: frame(spark, "(3.7d, 'b')").write.save(path, "delta", "append"), lambda: read(spark, "delta", path)
    )


@case()
def delta_idempotent_append(spark, path):
    for _ in range(2):
        new(spark).write.save(path, "delta", "append", txnAppId="nightly", txnVersion=1)
    return rows(read(spark, "delta", path))


@case()
def delta_time_travel(spark, path):
    old(spark).write.save(path, "delta")
    new(spark).write.save(path, "delta", "overwrite")
    return rows(spark.read.load(path, "delta", versionAsOf=0))
