"""A child process in a group of its own, none of which outlives it or this process."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import sail_stop
from sail_output import output
from sail_tasks import WorkloadTask

GRACE_SECONDS = 3
# A process that has left the group may hold the pipe open for good.
DRAIN_SECONDS = 2

# Its input closes when this process ends in any way, even by SIGKILL.
GUARD = "import os, sys; os.read(0, 1); os.killpg(int(sys.argv[1]), 9)"


def workload_env(task: WorkloadTask, *first_on_path: Path) -> dict[str, str]:
    env = {**os.environ, "PYTHONIOENCODING": "utf-8:backslashreplace", **task["env"]}
    folders = [*first_on_path, Path(sys.executable).parent, env.get("PATH", os.defpath)]
    path = os.pathsep.join(map(str, folders))
    return {**env, "PATH": path, "PYTHONUNBUFFERED": "1", "SPARK_REMOTE": task["sparkRemote"]}


class Child:
    def __init__(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        folder: Path,
        given: bytes = b"",
        read: Callable[[IO[bytes]], None] = output.relay,
    ) -> None:
        """`given` is its whole input. `read` takes its output and errors, on another thread."""
        sail_stop.check()
        self.process = subprocess.Popen(
            command,
            env=env,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            self.guard = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", GUARD, str(self.process.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError:
            self.send(signal.SIGKILL)
            raise
        self.reader = threading.Thread(target=read, args=[self.process.stdout], daemon=True)
        self.reader.start()
        threading.Thread(target=self.give, args=[self.process.stdin, given], daemon=True).start()

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        if self.exit_code() is None:
            self.send(signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(GRACE_SECONDS)
        self.send(signal.SIGKILL)
        self.guard.kill()
        self.guard.communicate()
        self.process.wait()
        self.reader.join(DRAIN_SECONDS)

    @staticmethod
    def give(pipe: IO[bytes], given: bytes) -> None:
        with suppress(BrokenPipeError), pipe:
            pipe.write(given)

    def send(self, number: signal.Signals) -> None:
        # macOS refuses to signal a group in which only zombies are left.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def exit_code(self) -> int | None:
        """As a shell gives it, or None while it runs."""
        code = self.process.poll()
        return code if code is None or code >= 0 else 128 - code

    def wait(self, check: Callable[[], None] = lambda: None) -> int:
        """Waits for its end or a request to stop. `check` may end the wait by raising."""
        while (code := self.exit_code()) is None:
            sail_stop.check()
            check()
            time.sleep(sail_stop.POLL_SECONDS)
        return code
