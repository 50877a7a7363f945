"""Writes to a table."""

from harness import after, attempt, case, files, frame, new, old, rows
from pyspark.sql import functions as F

from .paths import DYNAMIC, MODES

FORMATS = ["parquet", "delta", "iceberg"]
LAKE_FORMATS = ["delta", "iceberg"]
NEW = "SELECT 3 AS id, 'b' AS day"


def create(spark, table, format):
    old(spark).write.saveAsTable(table, format, partitionBy="day")


def table_after(spark, table, write):
    return after(write, lambda: spark.table(table))


@case(format=FORMATS, mode=MODES)
def save_as_new_table(spark, table, format, mode):
    return table_after(spark, table, lambda: new(spark).write.saveAsTable(table, format, mode))


@case(format=[*FORMATS, "csv", "json"], mode=MODES)
def save_as_used_table(spark, table, format, mode):
    create(spark, table, format)
    return table_after(spark, table, lambda: new(spark).write.saveAsTable(table, format, mode, "day"))


@case(format=FORMATS, mode=["append", "overwrite"])
def insert_into(spark, table, format, mode):
    create(spark, table, format)
    return table_after(spark, table, lambda: new(spark).write.insertInto(table, mode == "overwrite"))


@case(format=FORMATS, call=["create", "replace", "createOrReplace"])
def write_to_replacing(spark, table, format, call):
    create(spark, table, format)
    return table_after(spark, table, getattr(new(spark).writeTo(table).using(format), call))


@case(format=FORMATS, call=["append", "overwritePartitions"])
def write_to(spark, table, format, call):
    create(spark, table, format)
    return table_after(spark, table, getattr(new(spark).writeTo(table), call))


@case(format=FORMATS)
def write_to_overwrite(spark, table, format):
    create(spark, table, format)
    return table_after(spark, table, lambda: new(spark).writeTo(table).overwrite(F.col("day") == "b"))


@case(
    format=FORMATS,
    sql=[
        "INSERT INTO t VALUES (3, 'b')",
        "INSERT INTO t BY NAME SELECT 'b' day, 3 id",
        "INSERT OVERWRITE t VALUES (3, 'b')",
        "INSERT OVERWRITE t PARTITION (day = 'b') VALUES (3)",
        "INSERT INTO t REPLACE WHERE day = 'b' VALUES (3, 'b')",
        "DELETE FROM t WHERE id = 1",
        "UPDATE t SET id = 3 WHERE day = 'b'",
        "TRUNCATE TABLE t",
    ],
)
def statement(spark, table, format, sql):
    create(spark, table, format)
    return table_after(spark, table, lambda: spark.sql(f"{sql} ".replace(" t ", f" {table} ")))


@case(format=LAKE_FORMATS, source=["(3, 'b'), (4, 'c')", "(3, 'b'), (4, 'b')"])
def merge(spark, table, format, source):
    create(spark, table, format)
    sql = f"""MERGE INTO {table} t USING (SELECT * FROM VALUES {source} AS v(id, day)) s ON t.day = s.day
        WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
    return table_after(spark, table, lambda: spark.sql(sql))


@case(format=LAKE_FORMATS)
def delete_spares_nulls(spark, table, format):
    frame(spark, "(1, 'a'), (2, 'b'), (3, null)").coalesce(1).write.saveAsTable(table, format)
    return table_after(spark, table, lambda: spark.sql(f"DELETE FROM {table} WHERE day = 'a'"))


@case(format=FORMATS, verb=["CREATE TABLE", "CREATE TABLE IF NOT EXISTS", "CREATE OR REPLACE TABLE"])
def create_as_select_over_table(spark, table, format, verb):
    create(spark, table, format)
    return table_after(spark, table, lambda: spark.sql(f"{verb} {table} USING {format} AS {NEW}"))


@case(format=FORMATS)
def create_as_select(spark, table, format):
    spark.sql(f"CREATE TABLE {table} USING {format} PARTITIONED BY (day) AS {NEW}")
    return rows(spark.table(table))


@case(format=FORMATS)
def create_then_insert(spark, table, format):
    spark.sql(f"CREATE TABLE {table} (id int, day string) USING {format}")
    spark.sql(f"INSERT INTO {table} {NEW}")
    return rows(spark.table(table))


@case(format=LAKE_FORMATS)
def replace_with_empty_table(spark, table, format):
    old(spark).write.saveAsTable(table, format)
    sql = f"CREATE OR REPLACE TABLE {table} (id int, day string) USING {format}"
    return table_after(spark, table, lambda: spark.sql(sql))


@case(format=FORMATS)
def drop_then_create(spark, table, format):
    old(spark).write.saveAsTable(table, format)
    spark.sql(f"DROP TABLE {table}")
    return table_after(spark, table, lambda: new(spark).write.saveAsTable(table, format, "append"))


@case()
def drop_table(spark, table):
    old(spark).write.saveAsTable(table)
    location = spark.sql(f"DESCRIBE EXTENDED {table}").where("col_name = 'Location'").first()["data_type"]
    spark.sql(f"DROP TABLE {table}")
    return "files are left" if files(location.removeprefix("file:")) else "no files"


@case(format=["parquet", "delta"])
def overwrite_table_at_new_path(spark, table, path, format):
    old(spark).write.saveAsTable(table, format, path=f"{path}/first")
    outcome = attempt(lambda: new(spark).write.saveAsTable(table, format, "overwrite", path=f"{path}/second"))
    return f"{outcome}, the first path holds {rows(spark.read.load(f'{path}/first', format))}"


@case(format=["parquet", "delta"], how=["saveAsTable", "CREATE TABLE AS"])
def new_table_at_used_path(spark, table, path, format, how):
    old(spark).write.save(path, format)

    def write():
        if how == "saveAsTable":
            return new(spark).write.saveAsTable(table, format, path=path)
        return spark.sql(f"CREATE TABLE {table} USING {format} LOCATION '{path}' AS {NEW}")

    return after(write, lambda: spark.read.load(path, format))


@case(format=FORMATS)
def dynamic_insert_overwrite(spark, table, format):
    create(spark, table, format)

    def write():
        spark.conf.set(DYNAMIC, "dynamic")
        new(spark).write.insertInto(table, overwrite=True)

    return table_after(spark, table, write)


@case(format=["iceberg"])
def iceberg_overwrite_mode(spark, table, format):
    create(spark, table, format)
    writer = new(spark).write.option("overwrite-mode", "dynamic")
    return table_after(spark, table, lambda: writer.insertInto(table, overwrite=True))


@case(call=["saveAsTable", "insertInto"])
def replace_where_in_table(spark, table, call):
    create(spark, table, "delta")
    writer = new(spark).write.format("delta").mode("overwrite").option("replaceWhere", "day = 'b'")
    return table_after(spark, table, lambda: getattr(writer, call)(table))


@case(format=FORMATS, call=["saveAsTable", "insertInto"])
def overwrite_own_table(spark, table, format, call):
    old(spark).write.saveAsTable(table, format)
    writer = spark.table(table).withColumn("id", F.col("id") + 10).write.format(format).mode("overwrite")
    return table_after(spark, table, lambda: getattr(writer, call)(table))


@case(format=FORMATS)
def failing_table_overwrite(spark, table, format):
    old(spark).write.saveAsTable(table, format)
    failing = spark.range(3, 5).selectExpr("int(id) id", "if(id = 4, raise_error('bad'), 'c') day").coalesce(1)
    return table_after(spark, table, lambda: failing.write.saveAsTable(table, format, "overwrite"))


@case(id=["3000000000", "'x'"])
def insert_unfit_value(spark, table, id):
    old(spark).write.saveAsTable(table)
    return table_after(spark, table, lambda: spark.sql(f"INSERT INTO {table} VALUES ({id}, 'c')"))


@case(format=FORMATS)
def insert_null_after_constants(spark, table, format):
    frame(spark, "(1, 'a')").write.saveAsTable(table, format)
    return table_after(spark, table, lambda: spark.sql(f"INSERT INTO {table} VALUES (2, null)"))


@case()
def insert_some_columns(spark, table):
    old(spark).write.saveAsTable(table, "delta")
    return table_after(spark, table, lambda: spark.sql(f"INSERT INTO {table} (id) VALUES (3)"))


@case()
def insert_too_long_text(spark, table):
    spark.sql(f"CREATE TABLE {table} (day varchar(2)) USING parquet")
    return table_after(spark, table, lambda: spark.sql(f"INSERT INTO {table} VALUES ('abc')"))


@case()
def partition_column_comes_last(spark, table):
    old(spark).select("day", "id").write.saveAsTable(table, partitionBy="day")
    return ", ".join(spark.table(table).columns)


@case()
def delta_append_only(spark, table):
    spark.sql(f"CREATE TABLE {table} USING delta TBLPROPERTIES ('delta.appendOnly' = 'true') AS {NEW}")
    return table_after(spark, table, lambda: old(spark).write.insertInto(table, overwrite=True))


@case()
def bucket_by(spark, table):
    old(spark).write.bucketBy(2, "id").saveAsTable(table)
    return rows(spark.table(table))


@case(
    sql=[
        "OPTIMIZE t",
        "VACUUM t",
        "DESCRIBE HISTORY t",
        "DESCRIBE DETAIL t",
        "RESTORE TABLE t TO VERSION AS OF 0",
        "ALTER TABLE t ADD COLUMNS (extra int)",
    ]
)
def delta_command(spark, table, sql):
    old(spark).coalesce(1).write.saveAsTable(table, "delta")
    spark.conf.set("spark.sql.sources.parallelPartitionDiscovery.parallelism", 1)
    spark.sql(f"{sql} ".replace(" t ", f" {table} ")).collect()


@case(sql=["SHOW PARTITIONS t", "MSCK REPAIR TABLE t", "REFRESH TABLE t", "ANALYZE TABLE t COMPUTE STATISTICS"])
def table_command(spark, table, sql):
    create(spark, table, "parquet")
    spark.sql(f"{sql} ".replace(" t ", f" {table} ")).collect()


def registered(spark, table, path, columns="", partitions=""):
    """A table over a partitioned folder that was there before it."""
    old(spark).write.parquet(path, partitionBy="day")
    spark.sql(f"CREATE TABLE {table} {columns} USING parquet {partitions} LOCATION '{path}'")


@case()
def insert_into_registered(spark, table, path):
    registered(spark, table, path)
    return after(lambda: new(spark).write.insertInto(table), lambda: spark.read.parquet(path))


@case()
def describe_registered(spark, table, path):
    registered(spark, table, path)
    return rows(spark.sql(f"DESCRIBE TABLE {table}").select("col_name").limit(2))


@case()
def collect_insert(spark, table):
    create(spark, table, "parquet")

    def insert():
        spark.sql(f"INSERT INTO {table} VALUES (3, 'b')").collect()

    return table_after(spark, table, insert)


@case()
def describe_bare(spark, table):
    create(spark, table, "parquet")
    return rows(spark.sql(f"DESCRIBE {table}").select("col_name").limit(2))


@case()
def catalog_create_table(spark, table, path):
    old(spark).write.parquet(path)
    return rows(spark.catalog.createTable(table, path, "parquet"))


@case()
def lazy_checkpoint(spark):
    return rows(old(spark).localCheckpoint(eager=False))
