"""Revenue by month and country."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F


def process_data(self: object, tables: dict[str, DataFrame]) -> DataFrame:
    return tables["orders"].groupBy("year_month", "country").agg(F.sum("cents").alias("cents"))
