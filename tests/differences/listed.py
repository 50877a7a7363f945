"""What docs/reference/spark-differences.md lists. A case that differs belongs to the first entry that matches it."""

from dataclasses import dataclass

import workarounds as do
from harness import Function


@dataclass(frozen=True)
class Entry:
    section: str
    cases: str
    """A regular expression for the start of the cases' names."""
    what: str
    advice: str
    workaround: Function | None = None


LISTED: list[Entry] = []


def section(title: str, *entries: tuple) -> None:
    LISTED.extend(Entry(title, *entry) for entry in entries)


section(
    "Writes that the gateway refuses, because Sail would lose data",
    (
        "dynamic_overwrite_by",
        "`partitionOverwriteMode=dynamic` for a path. Sail would delete the other partitions.",
        "For Delta, use `replaceWhere` with `save(path)`. For files, write `df.drop('d')` to `path/d=b`.",
        do.one_partition,
    ),
    (
        "dynamic_insert_overwrite (parquet|delta)",
        "The same for a table.",
        "For Delta, use `writeTo(t).overwrite(condition)`. For files, write `df.drop('d')` to `path/d=b`.",
        do.one_partition_of_table,
    ),
    (
        "dynamic_insert_overwrite iceberg",
        "The same for an Iceberg table.",
        "Use `writeTo(t).overwritePartitions()`.",
        do.overwrite_partitions,
    ),
    (
        "replace_where_in_table",
        "`replaceWhere` with `saveAsTable` or `insertInto`. Sail would replace the whole table.",
        "Use `INSERT INTO t REPLACE WHERE`.",
        do.replace_where_in_sql,
    ),
    (
        "overwrite_own_cached_input",
        "Overwriting files that the query reads, after `cache()`. Sail would delete them first.",
        "Use `localCheckpoint()` in place of `cache()`.",
        do.checkpoint_own_input,
    ),
    (
        "overwrite_own_(input|table) parquet",
        "The same without `cache()`, which fails on Spark too.",
        "Call `localCheckpoint()` first, or use Delta or Iceberg.",
    ),
    (
        "overwrite_table_at_new_path parquet",
        "Overwriting a table with another `path` than it has. Sail would overwrite the first path.",
        "Drop the table first.",
        do.drop_before_moving,
    ),
    ("overwrite_table_at_new_path delta", "The same for Delta, which fails on Spark too.", "Drop the table first."),
)

section(
    "Writes that succeed with other data",
    (
        "insert_into_registered",
        "An insert into a table made over a partitioned folder with no `PARTITIONED BY` makes it unreadable.",
        "Declare the columns and `PARTITIONED BY`.",
        do.declare_partitions,
    ),
    (
        "delta_new_column_beside_not_null true",
        "If a Delta table has a NOT NULL column, `save(path)` drops a new column, even with `mergeSchema`. "
        "Columns first written from `lit`, `range` or `VALUES` are NOT NULL.",
        "Add the column with `MERGE WITH SCHEMA EVOLUTION`.",
        do.merge_column_beside_not_null,
    ),
    (
        "delta_new_column_beside_not_null false",
        "Without `mergeSchema` it is dropped too.",
        "Compare `df.columns` with the table's before writing.",
    ),
    (
        "delta_new_constant_column",
        "After a Delta append with `mergeSchema` adds a NOT NULL column, such as a `lit`, reading that column fails.",
        "Add the column with `MERGE WITH SCHEMA EVOLUTION`.",
        do.merge_constant_column,
    ),
    (
        "insert_null_after_constants",
        "A table keeps the NOT NULL columns of the DataFrame that created it. "
        "A later null makes a Parquet table unreadable. Delta and Iceberg reject it.",
        "Declare the columns with `CREATE TABLE` first.",
        do.declare_columns,
    ),
    (
        "replace_where day",
        "Delta's `replaceWhere` accepts new rows that do not meet the condition, here `day = 'a'`.",
        'Write `df.where("assert_true(CONDITION) IS NULL")`.',
        do.check_rows_match,
    ),
    (
        "delta_idempotent_append",
        "Delta's `txnAppId` and `txnVersion` are ignored, so a repeated append adds its rows again.",
        "Use `MERGE` on a key.",
        do.merge_twice,
    ),
    (
        "delta_append_fraction_to_int",
        "A Delta append casts to the table's types: 3.7 becomes 3.",
        "Compare `df.dtypes` with the table's before writing.",
    ),
    ("insert_too_long_text", "The length of a `varchar` is not enforced.", "Check `length(column)` before writing."),
    (
        "odd_partition_value parquet",
        "A null or empty partition value goes to the folder `day=`, and is read as an empty string.",
        "Read it with `nullif(day, '')`.",
        do.empty_to_null,
    ),
    (
        "overwrite_with_no_rows",
        "Writing no rows makes no Parquet file, so the path has no columns.",
        "Read with a schema.",
        do.read_empty_with_schema,
    ),
    (
        "sorted_write",
        "Files are not sorted after `sortWithinPartitions`, nor after `orderBy` with the mode `overwrite`.",
        "Overwrite with no rows, then `append` after `orderBy`. Each file is then sorted, but their ranges overlap.",
        do.empty_then_append,
    ),
    (
        "csv_write_option dateFormat",
        "`dateFormat` is ignored when writing CSV.",
        "Apply `date_format` first.",
        do.format_date_first,
    ),
    (
        "write_timestamp_as_text",
        "Timestamps in CSV and JSON have no fraction if it is zero.",
        "Apply `date_format` first.",
        do.format_timestamp_first,
    ),
    ("csv_write_text ''", "In CSV, an empty string looks like a null.", "Set `nullValue` to tell them apart."),
    ("csv_write_text 'say", "In CSV, quotes are doubled, not escaped.", "In Spark, read it with `escape='\"'`."),
    ("csv_write_text ' padded", "CSV keeps the spaces around a value.", "Apply `trim` first.", do.trim_first),
    ("csv_write_option quoteAll", "`quoteAll` is ignored.", "Build the lines yourself, and write them as text."),
    ("drop_table", "`DROP TABLE` leaves a managed table's files.", "Delete its folder yourself."),
    (
        "(write_to(_replacing)?|create_as_select_over_table) parquet",
        "`writeTo` and `CREATE OR REPLACE TABLE` replace or append to a Parquet table.",
        "Nothing, unless the job must also run on Spark.",
    ),
    (
        "failing_table_overwrite parquet",
        "An overwrite of a Parquet table that fails loses the old rows on both. On Sail an empty table remains.",
        "Use Delta or Iceberg, which keep the old rows.",
    ),
)

section(
    "The files that are written",
    (
        "one_file",
        "`coalesce(1)` and `repartition(1)` do not set the number of files.",
        'First run `spark.sql("SET datafusion.execution.minimum_parallel_output_files=1")`.',
        do.one_file,
    ),
    ("max_records_per_file", "`maxRecordsPerFile` is ignored, as an option and as a setting.", "Use `partitionBy`."),
    (
        "parquet_compression",
        "Parquet is compressed with Zstandard, and `spark.sql.parquet.compression.codec` is ignored.",
        "Use the write option `compression`.",
        do.compression_option,
    ),
    (
        "parquet_timestamp",
        "Parquet timestamps are 64-bit microseconds, whatever `spark.sql.parquet.outputTimestampType` says.",
        "Nothing, unless a reader needs INT96.",
    ),
    ("success_marker", "There is no `_SUCCESS` file.", "Wait for the job's run instead."),
)

section(
    "Reads that succeed with other data",
    (
        "describe_registered",
        "`DESCRIBE TABLE` shows no columns for a table that was created without naming any.",
        "Use `spark.table(t).columns`.",
        do.columns_of_table,
    ),
    (
        "read_missing_path",
        "A missing Parquet, CSV or JSON path reads as an empty table.",
        "Check `df.isEmpty()` before you overwrite anything with the result.",
    ),
    (
        "nested_folders",
        "Files in subfolders are read, even without `recursiveFileLookup`, and even for `PATH/*.parquet`.",
        "List the files yourself, and pass their paths.",
        do.list_files,
    ),
    ("file_filter modifiedAfter", "`modifiedAfter` is ignored.", "List the files yourself, and pass their paths."),
    (
        "partition_column_type",
        "The partition columns of a path are strings.",
        "Read with a schema.",
        do.cast_partition_column,
    ),
    (
        "base_path",
        "`basePath` is ignored, so the partition column is missing.",
        "Read the base path, and filter.",
        do.filter_partition,
    ),
    (
        "csv_read_date_format",
        "`dateFormat` is ignored when reading CSV, here `yyyy-dd-MM`.",
        "Read a string, and apply `to_date`.",
        do.parse_date_after,
    ),
    (
        "csv_read_null_value",
        "`nullValue` is ignored when reading CSV with a schema.",
        'Apply `df.replace("NA", None)`.',
        do.null_value_after,
    ),
    (
        "csv_read_encoding",
        "`encoding` is ignored, and bytes that are not UTF-8 are replaced.",
        "Read with `binaryFile`, and apply `decode`.",
        do.decode_bytes,
    ),
    ("csv_types true", "`inferSchema` makes whole numbers `bigint`.", "Read with a schema.", do.csv_with_schema),
    (
        "json_late_field",
        "A JSON field that first appears after 1,000 records is left out.",
        "Raise the read option `schemaInferMaxRecords`.",
        do.infer_from_more,
    ),
    (
        "json_column_order",
        "JSON's columns come in the file's order, not the alphabet's.",
        "Select `sorted(df.columns)`.",
        do.sort_json_columns,
    ),
)

section(
    "Queries that succeed with other results",
    (
        "stored_timestamp_in_tokyo",
        "A stored timestamp ignores the session's time zone, here Tokyo, in `to_date` and `hour`. "
        "Delta's are in UTC, and Parquet's in the zone that wrote them.",
        'Apply `cast("timestamp")` after reading.',
        do.cast_stored_timestamp,
    ),
    (
        "in_tokyo .*timestamp_(seconds|millis)",
        "So do the results of `timestamp_seconds` and `timestamp_millis`, and their `hour` or `to_date`.",
        'Apply `cast("timestamp")` to the result.',
        do.cast_seconds,
    ),
    (
        "in_tokyo .*timestamp_ntz",
        "A cast to `timestamp_ntz` gives the time in UTC.",
        "Apply `date_format`, then `to_timestamp_ntz`.",
        do.drop_zone_through_text,
    ),
    (
        "stored_timestamp_as_string",
        "A stored timestamp that is cast to a string has another format.",
        "Use `date_format`.",
        do.format_stored_timestamp,
    ),
    (
        "as_new_york_changes_clocks .*interval",
        "`+ interval 1 day` adds 24 hours, even when the clocks change.",
        "Apply `date_add` to the date, and join the time to it as text.",
        do.add_day_on_the_clock,
    ),
    (
        "ansi true 2147483647",
        "Adding integers wraps around, even in ANSI mode.",
        "Use `coalesce(try_add(a, b), raise_error('overflow'))`.",
        do.checked_add,
    ),
    ("sum_overflows", "So does `sum`.", "Cast to `decimal(38)`, sum, and cast back.", do.sum_as_decimal),
    ("expression 1e10", "A large `double` that is cast to a string has no exponent.", "Use `format_string`."),
    (
        "order_then_drop_duplicates",
        "`dropDuplicates` after `orderBy` keeps other rows. Spark makes no promise here either.",
        "Use `groupBy` with `max_by`.",
        do.latest_by_key,
    ),
    (
        "cache_outlives_files",
        "`cache()` and `persist()` do nothing: each action reads the files again.",
        "Use `localCheckpoint()`.",
        do.checkpoint_outlives_files,
    ),
    (
        "kept_random_value",
        "So a random value in a cached frame changes between actions. SQL's `uuid()` does so on Spark Connect too.",
        "Use `localCheckpoint()`.",
        do.local_checkpoint,
    ),
    (
        "variable_substitution",
        "`spark.sql` does not replace `${name}` with a setting.",
        'Pass a parameter: `spark.sql("SELECT :region", args={"region": "north"})`.',
        do.named_parameter,
    ),
    (
        "tuning spark.executor",
        "Setting `spark.executor.memory` is accepted, though Sail has no executors.",
        "Size the profile's `driver` and `worker`.",
    ),
)

section(
    "What fails with an error",
    (
        "collect_insert",
        "`collect()` on an `INSERT` into files, after the rows have been written. A retry writes them again.",
        "Leave `collect()` out.",
        do.insert_without_collect,
    ),
    ("describe_bare", "`DESCRIBE t`.", "Write `DESCRIBE TABLE t`.", do.describe_table),
    ("catalog_create_table", "`spark.catalog.createTable` with no schema.", "Use `CREATE TABLE`.", do.create_in_sql),
    ("lazy_checkpoint", "A checkpoint with `eager=False`.", "Leave that out.", do.eager_checkpoint),
    (
        "(save_to_(new|used)_path avro|save_one_column (orc|xml))",
        "Writing Avro, ORC or XML.",
        "Write Parquet or JSON.",
    ),
    (
        "replace_where_on_new_path",
        "Delta's `replaceWhere` on a new path.",
        "First write `df.limit(0)` with the mode `ignore`.",
        do.create_before_replace_where,
    ),
    (
        "(statement .* PARTITION|write_to delta overwritePartitions)",
        "`INSERT OVERWRITE t PARTITION (…)`, and `overwritePartitions()` for Delta.",
        "Use `writeTo(t).overwrite(condition)`. For files, write `df.drop('d')` to `path/d=b`.",
        do.one_partition_of_table,
    ),
    (
        "statement .* TRUNCATE",
        "`TRUNCATE TABLE`.",
        "Use `DELETE FROM t`. For files, overwrite with no rows.",
        do.empty_table,
    ),
    (
        "insert_some_columns",
        "`INSERT` that names only some columns.",
        "Give `null` for the rest.",
        do.give_every_column,
    ),
    (
        "delta_auto_merge",
        "A new column with `spark.databricks.delta.schema.autoMerge.enabled`.",
        "Use the write option `mergeSchema`.",
        do.merge_schema_option,
    ),
    ("delta_command ALTER", "`ALTER TABLE … ADD COLUMNS`.", "Use `MERGE WITH SCHEMA EVOLUTION`, as above."),
    (
        "delta_command",
        "Delta's `OPTIMIZE`, `VACUUM`, `DESCRIBE HISTORY`, `DESCRIBE DETAIL` and `RESTORE`.",
        "Use the `deltalake` package on the table's path.",
    ),
    (
        "table_command",
        "`SHOW PARTITIONS`, `MSCK REPAIR TABLE`, `REFRESH TABLE` and `ANALYZE TABLE`.",
        "Use `SELECT DISTINCT` for the first, and leave out the rest.",
    ),
    ("bucket_by", "`bucketBy`.", "Leave it out."),
    ("overwrite_odd_folder", "Writing to a path that looks like a glob, such as `sales[2]`.", "Choose another name."),
    (
        "parquet_merge_schema",
        "Reading Parquet files of which only some have a NOT NULL column, even with `mergeSchema`.",
        "Read with a schema.",
        do.merged_with_schema,
    ),
    (
        "malformed_row",
        "A malformed CSV or JSON value, even in the modes `PERMISSIVE` and `DROPMALFORMED`.",
        "Read strings, and apply `try_cast`.",
        do.cast_malformed,
    ),
    (
        "json_read_multi_line",
        "JSON with `multiLine`.",
        "Read text with `wholetext`, and apply `from_json`.",
        do.parse_whole_json,
    ),
    ("ignore_corrupt_files", "A corrupt file, even with `ignoreCorruptFiles`.", "Move the file away."),
    ("input_file_name", "`input_file_name()`.", "Read each file, and add its name with `lit`."),
    ("ansi false cast", "A cast that overflows, even with ANSI mode off.", "Use `try_cast`, which gives null."),
    (
        "legacy_time_parser",
        "Text beyond the end of a date's pattern, even with `timeParserPolicy=LEGACY`.",
        "Give a pattern for all of the text.",
        do.whole_pattern,
    ),
    (
        "set_zone_in_sql",
        "`SET TIME ZONE`, in `spark.sql` or a SQL job.",
        "Set `spark.sql.session.timeZone` with `spark.conf.set` or in `sparkConf`.",
        do.set_zone,
    ),
    ("set_ansi_in_sql", "`SET spark.…` in `spark.sql`.", "Use `spark.conf.set` or `sparkConf`.", do.set_in_python),
    ("cached_uuid", "`F.uuid()`.", 'Use `F.expr("uuid()")`, then `localCheckpoint()`.', do.checkpoint_sql_uuid),
    ("cache_table", "`CACHE TABLE`.", "Make a view of a `localCheckpoint()`.", do.checkpoint_as_view),
    ("observe", "`observe`.", "Run the aggregate as a query of its own.", do.aggregate),
    ("add_artifacts", "`addArtifacts`.", "Put the code in the profile's `libraries`."),
)
