"""A filter for what another program logs."""

import json
import signal
import sys

from .redaction import secrets_of
from .stream import output


def filter_log() -> int:
    # It ends with its input. Ending sooner would lose the program's last words, and break its pipe.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    output.hide(secrets_of(json.loads(sys.stdin.buffer.readline())))
    output.relay(sys.stdin.buffer)
    return 0
