"""Runs the SQL statements on standard input, in one session, and prints the first rows of each result."""

import importlib
import re
import sys
from collections.abc import Iterator

ROWS_SHOWN = 20

TOKEN = re.compile(
    r"""
      (?P<skipped> \s+ | --[^\r\n]* )
    | [rR]'[^']*'? | [rR]"[^"]*"?                         # A raw string has no escapes.
    | '(?:[^'\\]+|\\.)*'? | "(?:[^"\\]+|\\.)*"? | `[^`]*`?
    | /\* | \w+ | .
    """,
    re.VERBOSE | re.DOTALL,
)
# Sail's SQL cannot change Spark's settings, but its sessions can.
SETTING = re.compile(r"(?i:SET)\s+(spark\.[\w.-]+)\s*=\s*(.*)", re.DOTALL)
COMMENT_EDGE = re.compile(r"/\*|\*/")


def comment_end(sql: str, start: int) -> int | None:
    """Spark's comments nest."""
    depth = 0
    for edge in COMMENT_EDGE.finditer(sql, start):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    return None


def statements(sql: str) -> Iterator[tuple[int, str]]:
    """Each statement, with the line on which it starts. What is never closed is left for the engine to refuse."""
    start = None
    at = end = 0
    while token := TOKEN.match(sql, at):
        at = token.end()
        if token[0] == "/*":
            closed = comment_end(sql, token.start())
            at = closed or len(sql)
            if closed:
                continue
        if token[0] == ";":
            if start is not None:
                yield sql.count("\n", 0, start) + 1, sql[start:end]
            start = None
        elif not token["skipped"]:
            start, end = token.start() if start is None else start, at
    if start is not None:
        yield sql.count("\n", 0, start) + 1, sql[start:end]


def main() -> int:
    found = list(statements(sys.stdin.buffer.read().decode("utf-8-sig")))
    if not found:
        print("pulumi-sail: The job's SQL holds no statement.")
        return 1
    spark = importlib.import_module("pyspark.sql").SparkSession.builder.getOrCreate()
    for number, (line, statement) in enumerate(found, 1):
        print(f"pulumi-sail: Statement {number} of {len(found)}, from line {line}")
        try:
            if setting := SETTING.fullmatch(statement):
                spark.conf.set(setting[1], setting[2])
                continue
            result = spark.sql(statement)
            if result.columns:
                # A value that is cut short could be most of a secret, which would then not be recognized.
                result.show(ROWS_SHOWN, truncate=False)
        except Exception as error:
            print(f"pulumi-sail: Statement {number} failed. {type(error).__name__}: {error}")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
