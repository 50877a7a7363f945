"""Runs the cases and workarounds on the profile that SPARK_REMOTE names, and prints page.ts's `Report`."""

import json
import os
import re
import tempfile
from pathlib import Path

import cases  # noqa: F401
from harness import CASES, SPARK_ANSWERS, Engine, messages
from listed import LISTED


def outcome(engine, case, spark):
    sail = engine.answer(case.function, case.arguments)
    errors = list(messages)
    entry = None if sail == spark else next((entry for entry in LISTED if re.match(entry.cases, case.name)), None)
    workaround = engine.answer(entry.workaround, case.arguments) if entry and entry.workaround else None
    return {
        "name": case.name,
        "code": case.digest,
        "spark": spark,
        "sail": sail,
        "listed": LISTED.index(entry) if entry else None,
        "workaround": workaround,
        "errors": errors + (messages if workaround else []),
    }


def main():
    recorded = json.loads(SPARK_ANSWERS.read_text())["answers"]
    with tempfile.TemporaryDirectory() as folder:
        engine = Engine(os.environ["SPARK_REMOTE"], Path(folder).resolve())
        outcomes = [outcome(engine, case, recorded.get(case.name, {}).get("answer")) for case in CASES]
        engine.spark.stop()
    listed = [
        {"section": entry.section, "what": entry.what, "advice": entry.advice, "hasWorkaround": bool(entry.workaround)}
        for entry in LISTED
    ]
    print(json.dumps({"outcomes": outcomes, "listed": listed}))


main()
