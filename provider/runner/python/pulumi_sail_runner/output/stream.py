"""Standard output, from which the secrets are taken out."""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from io import BufferedReader
from typing import IO, cast

from .files import OutputFiles
from .redaction import Redactor, encode, redact, spellings

CHUNK_BYTES = 65536


class Output:
    def __init__(self) -> None:
        self.secrets: set[bytes] = set()
        self.lock = threading.Lock()
        self.is_mid_line = False
        self.files: OutputFiles | None = None

    def hide(self, secrets: Iterable[str]) -> None:
        self.secrets.update(*map(spellings, secrets))

    def redactor(self) -> Redactor:
        return Redactor(self.secrets)

    def redact(self, text: str) -> str:
        return redact(text, self.secrets)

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
