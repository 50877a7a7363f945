"""The orders as they arrive in the lake."""

import os
from typing import Any

from pyspark.sql import DataFrame, SparkSession


def process_data(self: Any, tables: dict[str, DataFrame]) -> DataFrame:
    spark: SparkSession = self.spark
    columns = "order_id long, day date, country string, cents long, status string"
    return spark.read.csv(f"{os.environ['DATA_TARGET_LAKE']}/orders.csv", schema=columns, header=True)
