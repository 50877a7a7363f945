"""Records the answer of the Apache Spark that SPARK_REMOTE names to each case that is new or has changed."""

import json
import os
import tempfile
from pathlib import Path

import cases  # noqa: F401
from harness import CASES, SPARK_ANSWERS, Engine, messages


def record(folder):
    engine = Engine(os.environ["SPARK_REMOTE"], folder, iceberg_catalog="iceberg.default.")
    version = engine.spark.version
    recorded = json.loads(SPARK_ANSWERS.read_text()) if SPARK_ANSWERS.exists() else {}
    known = recorded["answers"] if recorded.get("version") == version else {}

    def save():
        answers = {case.name: known[case.name] for case in CASES if case.name in known}
        SPARK_ANSWERS.write_text(json.dumps({"version": version, "answers": answers}, indent=2) + "\n")

    for case in CASES:
        if known.get(case.name, {}).get("code") != case.digest:
            answer = engine.answer(case.function, case.arguments)
            known[case.name] = {"code": case.digest, "answer": answer}
            print(f"{case.name}: {answer}", *messages, sep="\n    ", flush=True)
            # The whole set takes minutes, so a run that is cut off keeps what it has.
            save()
    save()


with tempfile.TemporaryDirectory() as scratch:
    record(Path(scratch).resolve())
