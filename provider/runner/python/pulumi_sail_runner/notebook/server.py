"""Starts marimo's server, and tells when it answers."""

import http.client
import site
import socket
import venv
from contextlib import closing
from pathlib import Path

from ..libraries.installer import packages_of
from ..processes.child import Child, workload_env
from ..status import Failure
from ..tasks import NotebookTask

FIRST_NOTEBOOK = """\
import marimo

app = marimo.App(width="medium")


@app.cell
def _():
    import marimo as mo
    from pyspark.sql import SparkSession

    # SPARK_REMOTE leads to this notebook's own runtime.
    spark = SparkSession.builder.getOrCreate()
    return mo, spark


@app.cell
def _(spark):
    spark.sql("SELECT 'Hello from Sail' AS greeting").toPandas()
    return


if __name__ == "__main__":
    app.run()
"""

# No cell runs merely because the notebook was opened: it might write a table.
# uv can be set to install files as links, and marimo would then refuse to serve its own scripts.
SETTINGS = """\
[save]
autosave = "after_delay"
autosave_delay = 1000

[runtime]
auto_instantiate = false

[server]
follow_symlink = true
"""


def provide_first_notebook(folder: Path) -> None:
    first = folder / "notebook.py"
    scripts = (file for file in folder.rglob("*.py") if file.is_file())
    if not first.exists() and not any(b"marimo.App(" in file.read_bytes() for file in scripts):
        first.write_text(FIRST_NOTEBOOK, encoding="utf-8")


def free_port(host: str, port: int) -> int:
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        problem = f"The notebook's server cannot listen on port {port} of {host}: {error.strerror}."
        raise Failure("notebook.failed", problem, "Start the notebook again.") from error


def private_environment(folder: Path) -> Path:
    """marimo offers to install packages. They must not go into an environment that other runtimes share."""
    venv.create(folder, symlinks=True)
    inherited = "".join(f"import site; site.addsitedir({each!a})\n" for each in site.getsitepackages())
    (packages_of(folder) / "runtime.pth").write_text(inherited, encoding="ascii")
    return folder


def start_marimo(task: NotebookTask, home: Path, folder: Path, port: int) -> Child:
    """`home` is the parent of `folder`. marimo finds its settings there, before those of this machine's user."""
    (home / ".marimo.toml").write_text(SETTINGS, encoding="utf-8")
    provide_first_notebook(folder)
    environment = private_environment(home / "environment")
    env = workload_env(task, environment / "bin") | {
        "VIRTUAL_ENV": str(environment),
        "XDG_CACHE_HOME": str(home / "cache"),
        "XDG_STATE_HOME": str(home / "state"),
    }
    # `-m` would let a file in the notebook's folder stand in for a module that the server needs.
    program = home / "serve.py"
    program.write_text('from marimo._cli.cli import main\n\nif __name__ == "__main__":\n    main()\n', encoding="ascii")
    # Given one file, marimo would open no other, and would not save it by itself if it is under /tmp.
    command = [str(environment / "bin" / "python"), str(program), "--quiet", "--yes", "edit", str(folder)]
    options = ["--headless", "--no-sandbox", "--skip-update-check", "--host", task["host"], "--port", str(port)]
    return Child([*command, *options, "--token-password-file", "-"], env, folder, f"{task['token']}\n".encode())


def answers(host: str, port: int) -> bool:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    try:
        with closing(http.client.HTTPConnection(reachable, port, timeout=2)) as connection:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
