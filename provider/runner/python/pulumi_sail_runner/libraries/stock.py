"""The versions of a runtime's own packages, and of all that those need."""

import re
import sys
from collections.abc import Iterable

from ..paths import STOCK_LOCK
from ..tasks import LibrariesTask
from .copies import RUNTIME_OWN
from .requirements import NAME, name_of

# The locked versions have no wheels for a later Python, and would have to be compiled.
NEWEST_PYTHON = (3, 14)


def pins_in(compiled: str) -> list[str]:
    """The lines of what `uv pip compile` writes that give a package's version, with their markers."""
    return [line.strip() for line in re.findall(rf"^{NAME}==[^#\\\n]+", compiled, re.MULTILINE)]


def replacing(pins: Iterable[str], others: list[str]) -> list[str]:
    names = set(map(name_of, others))
    return [*(pin for pin in pins if name_of(pin) not in names), *others]


def stock_versions(task: LibrariesTask) -> list[str]:
    """The lock, but for the versions that the task or its image has chosen."""
    locked = pins_in(STOCK_LOCK.read_text(encoding="utf-8")) if sys.version_info[:2] <= NEWEST_PYTHON else []
    return replacing(replacing(locked, task.get("inherited", [])), pins_in("\n".join(task["provided"])))


def fixed_among(stock: Iterable[str]) -> list[str]:
    """Those that no library may move. Only boto3 follows an older botocore down, since each s3fs pins one."""
    return [pin.replace("boto3==", "boto3<=") for pin in stock if name_of(pin) in RUNTIME_OWN]
