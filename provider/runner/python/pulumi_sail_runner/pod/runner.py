"""Runs a job's or a notebook's runner beside the engine, and holds its status and output for the gateway."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from ..paths import RUNNER_SCRIPT
from .settings import Document, RunnerSettings, read_status

HELD_BYTES = 8 << 20
# A process that the runner left behind may hold its pipe open.
DRAIN_SECONDS = 2


class Output:
    """The last part of a stream, addressed by offsets from its very beginning."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.start = 0
        self.data = bytearray()

    def add(self, chunk: bytes) -> None:
        with self.lock:
            self.data += chunk
            dropped = max(0, len(self.data) - HELD_BYTES)
            del self.data[:dropped]
            self.start += dropped

    def read(self, offset: int, limit: int, tail: bool) -> Document:
        """At most `limit` of the bytes from `offset` on: the first, or with `tail` the last."""
        with self.lock:
            end = self.start + len(self.data)
            start = min(end, max(offset, self.start, end - limit if tail else 0))
            data = self.data[start - self.start : start - self.start + limit]
        return {"start": start, "data": base64.b64encode(data).decode()}


class Runner:
    """It is started once at most, and only when the gateway says so, so that no job is ever run twice."""

    def __init__(self, settings: RunnerSettings, python: str, env: dict[str, str], scratch: Path) -> None:
        self.settings, self.python, self.env, self.scratch = settings, python, env, scratch
        self.status_file = Path(settings["task"]["statusFile"])
        self.output = Output()
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None
        self.reader = threading.Thread(target=self.copy_output, daemon=True)
        self.is_stopping = False
        self.exit_code: int | None = None
        self.ended = threading.Event()

    def start(self) -> None:
        task = dict(self.settings["task"])
        if self.settings["command"] == "notebook":
            task["host"] = os.environ["PULUMI_SAIL_POD_IP"]
        with self.lock:
            if self.process or self.is_stopping:
                return
            self.process = subprocess.Popen(
                [self.python, "-I", str(RUNNER_SCRIPT), self.settings["command"]],
                env=self.env,
                cwd=self.scratch,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            self.reader.start()
        if stdin := self.process.stdin:
            with contextlib.suppress(BrokenPipeError), stdin:
                stdin.write(json.dumps(task).encode())

    def copy_output(self) -> None:
        stdout = self.process and self.process.stdout
        while stdout and (chunk := os.read(stdout.fileno(), 1 << 16)):
            self.output.add(chunk)
            # The pod's log is what a cluster's log collector keeps.
            with contextlib.suppress(OSError):
                sys.stdout.buffer.write(chunk)
                sys.stdout.buffer.flush()

    def stop(self) -> None:
        with self.lock:
            was_stopping, self.is_stopping = self.is_stopping, True
            if not self.process:
                self.ended.set()
        if was_stopping:
            return
        self.send(signal.SIGTERM)
        deadline = threading.Timer(self.settings["stopSeconds"], self.kill)
        deadline.daemon = True
        deadline.start()

    def kill(self) -> None:
        if self.process and self.exit_code is None:
            seconds = self.settings["stopSeconds"]
            self.output.add(f"\npulumi-sail: The runner did not stop in {seconds} s, and was killed.\n".encode())
            self.send(signal.SIGKILL)

    def send(self, number: signal.Signals) -> None:
        # Popen's own method would first reap the process, which is the main loop's to do.
        if self.process and self.exit_code is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.process.pid, number)

    def notice_exit(self, pid: int, exit_code: int) -> None:
        with self.lock:
            if not self.process or self.process.pid != pid:
                return
        self.exit_code = exit_code
        self.reader.join(DRAIN_SECONDS)
        self.ended.set()

    def report(self) -> Document:
        # Read first, so that the status and the output of a runner that has ended are its last.
        ended = self.ended.is_set()
        return {
            "started": self.process is not None,
            "stopping": self.is_stopping,
            "ended": ended,
            "exitCode": self.exit_code,
            "status": read_status(self.status_file) or None,
        }
