"""SIGTERM and SIGINT. They only set a flag, so that no clean-up is cut short, except where a wait asks for more."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

POLL_SECONDS = 0.05

_received = 0
_interrupts = False


class Stopped(BaseException):
    """Not an Exception, which a library's retries would swallow."""

    @property
    def exit_code(self) -> int:
        return 128 + _received


def _receive(number: int, _frame: object) -> None:
    global _received
    is_first = not _received
    _received = _received or number
    if is_first and _interrupts:
        raise Stopped


def listen() -> None:
    signal.signal(signal.SIGTERM, _receive)
    signal.signal(signal.SIGINT, _receive)


def is_requested() -> bool:
    return bool(_received)


def check() -> None:
    if _received:
        raise Stopped


def pause(seconds: float) -> None:
    """Sleeps, but not past a request to stop."""
    deadline = time.monotonic() + seconds
    while not _received and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)


@contextmanager
def interruptible() -> Iterator[None]:
    """For work that blocks, and that leaves nothing to clean up."""
    global _interrupts
    _interrupts = True
    try:
        check()
        yield
    finally:
        _interrupts = False
