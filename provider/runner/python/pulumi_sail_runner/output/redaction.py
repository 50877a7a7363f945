"""Takes secrets out of a text or a stream. model/redaction.ts does so for what the gateway stores and shows."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote

# Shorter values, such as `1` or `UTC`, are in every text by chance, and hiding them would garble it.
SHORTEST_SECRET = 6
# How much of a long value is left before "..." by PySpark's show(), and by pandas.
SHOWN_LENGTHS = (17, 46)


def secrets_of(task: Mapping[str, Any]) -> list[str]:
    tokens = re.findall(r";[^;=]*token=([^;]+)", task.get("sparkRemote", ""))
    return [*task["secrets"], task.get("token", ""), *tokens, *map(unquote, tokens)]


def encode(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def without_passwords(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://***@", text)


def spellings(secret: str) -> set[bytes]:
    """A program that prints a secret often has it inside JSON, a dict or a URL, or has trimmed or cut it."""
    if len(secret) < SHORTEST_SECRET:
        return set()
    escaped = (json.dumps(secret), json.dumps(secret, ensure_ascii=False), repr(secret))
    texts = (secret, secret.strip(), quote(encode(secret), safe=""), *(text[1:-1] for text in escaped))
    cut = (f"{text[:length]}..." for text in texts for length in SHOWN_LENGTHS if len(text) > length)
    return {encode(text) for text in (*texts, *cut) if len(text) >= SHORTEST_SECRET}


class Redactor:
    """Filters one stream. It holds back only an end that the next write could make into a secret."""

    def __init__(self, secrets: Iterable[bytes]) -> None:
        self.secrets = sorted(secrets, key=len, reverse=True)
        self.pattern = re.compile(b"|".join(map(re.escape, self.secrets)) or b"(?!)")
        self.held = b""

    def feed(self, chunk: bytes) -> bytes:
        data = self.held + chunk
        shown: list[bytes] = []
        done = 0
        doubtful = self.unfinished_from(data, done)
        while (match := self.pattern.search(data, done)) and match.start() < doubtful:
            shown += [data[done : match.start()], b"***"]
            done = match.end()
            if done > doubtful:
                doubtful = self.unfinished_from(data, done)
        self.held = data[doubtful:]
        return b"".join([*shown, data[done:doubtful]])

    def finish(self) -> bytes:
        rest, self.held = self.held, b""
        return self.pattern.sub(b"***", rest)

    def unfinished_from(self, data: bytes, start: int) -> int:
        earliest = len(data)
        view = memoryview(data)
        for secret in self.secrets:
            at = data.find(secret[0], max(start, len(data) - len(secret) + 1), earliest)
            while at >= 0 and not secret.startswith(view[at:]):
                at = data.find(secret[0], at + 1, earliest)
            if at >= 0:
                earliest = at
        return earliest


def redact(text: str, secrets: Iterable[bytes]) -> str:
    """`secrets` holds every spelling of each."""
    return without_passwords(Redactor(secrets).pattern.sub(b"***", encode(text)).decode("utf-8", "replace"))
