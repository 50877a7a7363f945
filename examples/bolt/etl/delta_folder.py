"""A base class whose tables outlast the Spark session, on a memory catalog or on Glue."""

import os

from bolt_pipeliner.bases.spark_iceberg import ETLBase  # type: ignore[import-untyped]
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame


class DeltaFolder(ETLBase):  # type: ignore[misc]
    """Keeps each table as a Delta folder in the lake, and tells the catalog of those that it finds there."""

    def _folder(self, table: str) -> str:
        return f"{os.environ['DATA_TARGET_LAKE']}/{self.fixed_schema}/{table.split('.')[-1]}"

    def _ensure_namespace(self, catalog: str, schema: str) -> None:
        # A role may be allowed to use a Glue database, and not to create one.
        if not self.spark.catalog.databaseExists(f"{catalog}.{schema}"):
            super()._ensure_namespace(catalog, schema)

    def _table_exists(self, table: str) -> bool:
        folder = self._folder(table)
        try:
            self.spark.read.format("delta").load(folder).limit(0).collect()
        except AnalysisException as error:
            if "No commit files found" in str(error):
                return False
            raise
        self._ensure_namespace(self.save_catalog, self.fixed_schema)
        location = folder.replace("\\", "\\\\").replace("'", "\\'")
        self.spark.sql(f"CREATE TABLE IF NOT EXISTS {table} USING delta LOCATION '{location}'")
        return True

    def load_data(self, input_path: object = None) -> None:
        for name in self.input_table_names.values():
            if "." not in name:
                self._table_exists(f"{self.save_catalog}.{self.fixed_schema}.{name}")
        super().load_data(input_path)

    def _create_table(self, df: DataFrame) -> None:
        writer = df.write.format("delta").mode("overwrite").option("overwriteSchema", "true")
        writer.partitionBy(self.partition_by or []).save(self._folder(self.iceberg_table))
        self._table_exists(self.iceberg_table)
