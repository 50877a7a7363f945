"""Standard output, from which the secrets are taken out."""

import json
import os
import re
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from io import BufferedReader
from typing import IO, Any, cast
from urllib.parse import quote, unquote

from sail_output_files import OutputFiles

# Shorter values, such as `1` or `UTC`, are in every text by chance, and hiding them would garble it.
SHORTEST_SECRET = 6
CHUNK_BYTES = 65536
# How much of a long value is left before "..." by PySpark's show(), and by pandas.
SHOWN_LENGTHS = (17, 46)


def secrets_of(task: Mapping[str, Any]) -> list[str]:
    tokens = re.findall(r";[^;=]*token=([^;]+)", task.get("sparkRemote", ""))
    return [*task["secrets"], task.get("token", ""), *tokens, *map(unquote, tokens)]


def encode(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def without_credentials(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://***@", text)


def spellings(secret: str) -> set[bytes]:
    """A program that prints a secret often has it inside JSON, a dict or a URL, or has trimmed or cut it."""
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


class Output:
    def __init__(self) -> None:
        self.secrets: set[bytes] = set()
        self.lock = threading.Lock()
        self.is_mid_line = False
        self.files: OutputFiles | None = None

    def hide(self, secrets: Iterable[str]) -> None:
        self.secrets.update(*(spellings(secret) for secret in secrets if len(secret) >= SHORTEST_SECRET))

    def redactor(self) -> Redactor:
        return Redactor(self.secrets)

    def redact(self, text: str) -> str:
        hidden = self.redactor().pattern.sub(b"***", encode(text))
        return without_credentials(hidden.decode("utf-8", "replace"))

    def write(self, redacted: bytes) -> None:
        # A full disk or a reader that has gone is no reason to end a user's work.
        with self.lock, suppress(OSError):
            if redacted:
                self.is_mid_line = not redacted.endswith(b"\n")
            while redacted:
                if self.files:
                    self.files.make_room()
                redacted = redacted[os.write(1, redacted) :]

    def relay(self, pipe: IO[bytes]) -> None:
        redactor = self.redactor()
        while chunk := cast(BufferedReader, pipe).read1(CHUNK_BYTES):
            self.write(redactor.feed(chunk))
        self.write(redactor.finish())

    def say(self, message: str) -> None:
        self.write(b"\n" * self.is_mid_line + encode(f"pulumi-sail: {self.redact(message)}\n"))


output = Output()
