"""Each paid order once, with its month."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F


def process_data(self: object, tables: dict[str, DataFrame]) -> DataFrame:
    paid = tables["orders"].where(F.col("status") == "paid").dropDuplicates(["order_id"])
    month = F.year("day") * 100 + F.month("day")
    return paid.select("order_id", "cents", F.upper("country").alias("country"), month.alias("year_month"))
