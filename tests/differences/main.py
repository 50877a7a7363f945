"""Runs the cases. scripts/differences and differences.test.ts call this.

main.py spark REMOTE    records Apache Spark's answer to each case that is new or has changed
main.py sail REMOTE     prints a profile's answers to the cases and their workarounds, as JSON
"""

import json
import sys
import tempfile
from pathlib import Path

import cases  # noqa: F401
from harness import CASES, Engine, messages

SPARK_ANSWERS = Path(__file__).with_name("spark.json")


def record_spark(remote, folder):
    engine = Engine(remote, folder, iceberg_catalog="iceberg.default.")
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


if __name__ == "__main__":
    command, remote = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        {"spark": record_spark}[command](remote, Path(folder).resolve())
