"""Keeps a long output in several files, and removes the oldest. The local backend's runner-output.ts reads them.

Only the writer can do this without losing what is written meanwhile. No file is ever rewritten.
"""

import os
from contextlib import suppress

FILE_BYTES = 16 << 20
FILES_KEPT = 4


class OutputFiles:
    """Standard output is open on `first`. The name of each later file adds the number of bytes before it."""

    def __init__(self, first: str) -> None:
        self.first = first
        self.kept = [first]
        self.start = 0

    def make_room(self) -> None:
        size = os.fstat(1).st_size
        if size < FILE_BYTES:
            return
        name = f"{self.first}.{self.start + size}"
        try:
            opened = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        except OSError:
            # A file that grows too long is better than output that is lost.
            return
        for standard in (1, 2):
            os.dup2(opened, standard)
        os.close(opened)
        self.start += size
        self.kept.append(name)
        if len(self.kept) > FILES_KEPT:
            with suppress(FileNotFoundError):
                os.unlink(self.kept.pop(0))
