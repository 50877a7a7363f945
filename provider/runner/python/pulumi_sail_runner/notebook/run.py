"""Runs a notebook: restores its contents, serves them, and saves each change."""

import tempfile
import time
from pathlib import Path

from ..output.stream import output
from ..processes import stop
from ..processes.child import Child
from ..status import Failure, Status, quote
from ..storage import StorageError, store_at
from ..tasks import NotebookTask
from .contents import Contents
from .server import answers, free_port, start_marimo

START_SECONDS = 180
SAVE_EVERY_SECONDS = 1
LAST_SAVE_SECONDS = 10
FIX = "Its log says why. Check that its libraries and variables suit marimo, then start it again."


def restore(task: NotebookTask, folder: Path) -> Contents:
    try:
        with stop.interruptible():
            return Contents.restore(store_at(task["contentsUri"]), folder)
    except StorageError as error:
        where = quote(task["contentsUri"])
        problem = f"The notebook's contents could not be read from {where}, and were left as they are: {error}."
        raise Failure("notebook.restore_failed", problem, error.fix_for(task)) from error


def wait_until_serving(server: Child, host: str, port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not answers(host, port):
        stop.check()
        if (code := server.exit_code()) is not None:
            raise Failure("notebook.failed", f"The notebook's server ended with exit code {code} as it started.", FIX)
        if time.monotonic() > deadline:
            raise Failure("notebook.failed", f"The notebook's server did not answer in {START_SECONDS} s.", FIX)
        stop.pause(0.1)


def try_save(contents: Contents) -> StorageError | None:
    try:
        contents.save()
    except StorageError as error:
        return error
    return None


def keep_saving(server: Child, contents: Contents) -> None:
    was_failing = False
    while server.exit_code() is None and not stop.is_requested():
        stop.pause(SAVE_EVERY_SECONDS)
        error = try_save(contents)
        if error and not was_failing:
            output.say(f"The notebook could not be saved: {error}. Trying again until it stops.")
        elif was_failing and not error:
            output.say("The notebook is saved again.")
        was_failing = error is not None


def save_last(task: NotebookTask, contents: Contents) -> None:
    deadline = time.monotonic() + LAST_SAVE_SECONDS
    while error := try_save(contents):
        if time.monotonic() > deadline:
            problem = f"The notebook's last changes could not be saved to {quote(task['contentsUri'])}: {error}."
            raise Failure("notebook.save_failed", problem, error.fix_for(task))
        time.sleep(SAVE_EVERY_SECONDS)


def run_notebook(task: NotebookTask, status: Status) -> None:
    status.update(step="restoring")
    # What an earlier start left behind must not pass for the notebook's contents.
    home = Path(tempfile.mkdtemp(prefix="notebook-", dir=task["folder"])).absolute()
    folder = home / "notebook"
    folder.mkdir()
    contents = restore(task, folder)
    port = free_port(task["host"], task["port"])
    with start_marimo(task, home, folder, port) as server:
        wait_until_serving(server, task["host"], port)
        status.update(step="running", serving=True, port=port)
        output.say("The notebook is ready.")
        keep_saving(server, contents)
        code = server.exit_code()
        status.update(step="saving", serving=None)
    save_last(task, contents)
    if code and not stop.is_requested():
        raise Failure("notebook.failed", f"The notebook's server ended with exit code {code}.", FIX)
