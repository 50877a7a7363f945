"""Reads requirements files, by the rules that model/libraries/requirements.ts applies to inline ones."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..status import Failure, quote

# Each distribution that a runtime brings or that would install a second copy of one, and the package in question.
PROVIDED_PACKAGES = {
    "pysail": "pysail",
    "boto3": "boto3",
    "pyspark": "pyspark",
    "pyspark-client": "pyspark",
    "pyspark-connect": "pyspark",
    "databricks-connect": "pyspark",
}

MAX_REQUIREMENT_LENGTH = 1024
HASH = re.compile(r" --hash(?:=| +)(sha\d+:[0-9a-fA-F]+)(?= |$)")
NAME = r"[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?"
VERSION = r"(?:===?|~=|!=|[<>]=?) *[\w.*+!-]+"
VERSIONS = rf"{VERSION}(?: *, *{VERSION})*(?: *,)?"
# The installer judges what is inside a version or a marker.
REQUIREMENT = re.compile(
    rf"({NAME})(?: *\[[\w., -]*\])?(?: *@ *[A-Za-z][\w+.-]*:\S+| *{VERSIONS}| *\( *{VERSIONS} *\))?(?: *;[ -~]+)?",
    re.ASCII,
)
ARCHIVE = re.compile(r".*\.(whl|zip|tar\.gz|txt)", re.IGNORECASE)


class Requirement(NamedTuple):
    text: str
    hashes: list[str]

    def with_hashes(self) -> str:
        return " ".join([self.text, *(f"--hash={value}" for value in self.hashes)])


def normalize(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def name_of(requirement: str) -> str:
    match = re.match(NAME, requirement)
    return normalize(match[0]) if match else requirement


def refuse_provided(name: str, where: str) -> None:
    if package := PROVIDED_PACKAGES.get(normalize(name)):
        problem = f"{where}: {quote(name)} would bring its own copy of {package}, which every runtime has already."
        fix = "Remove it, and choose the version with sailVersion." if package == "pysail" else "Remove it."
        raise Failure("runtime.library_conflict", problem, fix)


def decode(content: bytes) -> str:
    """UTF-8, or the UTF-16 of Windows PowerShell. Bytes of an older code page can only be in comments."""
    return content.decode(json.detect_encoding(content), "replace")


def entries(text: str) -> Iterator[tuple[int, str]]:
    """Each entry with the line on which it starts: continued lines joined, and without comments."""
    start, parts = 0, []
    # Files that were joined have a byte order mark in the middle.
    lines = re.split(r"\r\n?|\n", text.replace("\ufeff", ""))
    for number, raw in enumerate([*lines, ""], 1):
        # This takes in the no-break spaces that come with a paste from a web page.
        line = re.sub(r"(^| )#.*", "", re.sub(r"\s", " ", raw)).rstrip()
        start = start or number
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if entry := "".join(parts).strip():
                yield start, entry
            start, parts = 0, []


def parse(entry: str, where: str) -> Requirement:
    text = HASH.sub("", entry).strip()
    if option := re.search(r"(?:^-| --)[\w-]*", text):
        raise Failure(
            "runtime.library_invalid",
            f"{where}: {quote(option[0].strip())} is an installer option, not a requirement.",
            "List only packages. An index goes in the cluster's pipIndexUrl, and another file in libraries.files.",
        )
    match = REQUIREMENT.fullmatch(text) if len(text) <= MAX_REQUIREMENT_LENGTH else None
    if not match or ARCHIVE.fullmatch(match[1]):
        raise Failure(
            "runtime.library_invalid",
            f"{where}: {quote(text)} is not a Python requirement.",
            'Write one package, like "httpx==0.28.1" or "pandas[parquet]>=2.2". A wheel goes in libraries.files.',
        )
    refuse_provided(match[1], where)
    return Requirement(text, HASH.findall(entry))


def read_requirements(content: bytes, uri: str) -> list[Requirement]:
    file = quote(uri)
    return [parse(entry, f"Line {number} of {file}") for number, entry in entries(decode(content))]
