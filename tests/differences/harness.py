"""What a case is, and how one is run. A case is a function whose value, as text, is its answer."""

import ast
import hashlib
import inspect
import itertools
import re
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from pyarrow import ArrowException
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

Function = Callable[..., object]

SPARK_ANSWERS = Path(__file__).with_name("spark.json")

FAILURES = (PySparkException, ArrowException)


@dataclass(frozen=True)
class Case:
    function: Function
    arguments: dict[str, str]

    @property
    def name(self) -> str:
        return " ".join([self.function.__name__, *self.arguments.values()])

    @property
    def digest(self) -> str:
        """Changes with the function's code, so that an answer to an older version of it is noticed."""
        code = ast.parse(inspect.getsource(self.function)).body[0]
        assert isinstance(code, ast.FunctionDef)
        return hashlib.sha256("\n".join(map(ast.unparse, code.body)).encode()).hexdigest()[:8]


CASES: list[Case] = []


def case(**choices: Iterable[str]) -> Callable[[Function], Function]:
    """Adds a case for each combination of the choices.

    Besides those, the function may ask for `spark`, its `remote`, an unused `path` and an unused `table` name.
    """

    def add(function: Function) -> Function:
        for values in itertools.product(*choices.values()):
            CASES.append(Case(function, dict(zip(choices, values, strict=True))))
        return function

    return add


def frame(spark: SparkSession, values: str, columns: str = "id, day") -> DataFrame:
    """Rows written as in SQL. A column with no null among them is NOT NULL, unlike those of `old` and `new`."""
    return spark.sql(f"SELECT * FROM VALUES {values} AS t({columns})")


def old(spark: SparkSession) -> DataFrame:
    """What a path or table holds before the write that a case is about."""
    return spark.createDataFrame([(1, "a"), (2, "b")], "id int, day string")


def new(spark: SparkSession) -> DataFrame:
    return spark.createDataFrame([(3, "b")], "id int, day string")


def rows(data: DataFrame, in_order: bool = False) -> str:
    lines = [" ".join(str(cell) for cell in row) for row in data.collect()]
    return "; ".join(lines if in_order else sorted(lines)) or "no rows"


def value(spark: SparkSession, expression: str) -> str:
    """The engine turns the value into text, so that the client's time zone plays no part."""
    return rows(spark.sql(f"SELECT cast(({expression}) AS string)"))


def files(path: str) -> list[Path]:
    """The data files in a folder."""
    found = [file for file in Path(path).rglob("*") if file.is_file()]
    return sorted(file for file in found if not re.search(r"(^|/)[._]", str(file.relative_to(path))))


def lines(path: str) -> str:
    return "; ".join(line for file in files(path) for line in file.read_text().splitlines())


def text_file(path: str, text: str) -> str:
    Path(path).write_text(text)
    return path


messages: list[str] = []


def attempt(action: Callable[[], object]) -> str:
    """The action's value, "error" or "refused". The engines word errors differently, so texts are kept apart."""
    try:
        result = action()
    except FAILURES as error:
        messages.append(str(error).strip().partition("\n")[0])
        refusal = re.search(r"\[(write\.\w+)\]", str(error))
        return f"refused ({refusal[1]})" if refusal else "error"
    return "ok" if result is None or isinstance(result, DataFrame) else str(result)


def after(write: Callable[[], object], read: Callable[[], DataFrame]) -> str:
    """What is there after a write. That matters as much when the write fails."""
    outcome = attempt(write)
    left = attempt(lambda: rows(read()))
    if left == "error":
        left = "nothing readable"
    return left if outcome == "ok" else f"{outcome}, leaving {left}"


class Engine:
    """One session, in which cases run one after the other."""

    def __init__(self, remote: str, folder: Path, iceberg_catalog: str = "") -> None:
        self.spark = SparkSession.builder.remote(remote).create()
        self.remote = remote
        self.folder = folder
        self.iceberg_catalog = iceberg_catalog
        self.settings = self.spark.conf.getAll

    def answer(self, function: Function, arguments: dict[str, str]) -> str:
        name = f"t{uuid.uuid4().hex[:12]}"
        catalog = self.iceberg_catalog if arguments.get("format") == "iceberg" else ""
        offered = {"spark": self.spark, "remote": self.remote, "path": str(self.folder / name), "table": catalog + name}
        offered |= arguments
        wanted = {key: offered[key] for key in inspect.signature(function).parameters}
        messages.clear()
        try:
            return attempt(lambda: function(**wanted))
        finally:
            self.restore_settings()

    def restore_settings(self) -> None:
        for key, setting in self.spark.conf.getAll.items():
            if key not in self.settings:
                self.spark.conf.unset(key)
            elif setting != self.settings[key]:
                self.spark.conf.set(key, self.settings[key])
