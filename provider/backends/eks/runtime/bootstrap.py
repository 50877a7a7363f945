"""The first process of a Sail pod: installs what the image lacks, then runs Sail and passes its signals on.

Usage: bootstrap.py driver|worker SETTINGS_FILE SCRATCH_DIR

It runs on whatever Python a profile's image has, so it uses only the standard library.
"""

from __future__ import annotations

import importlib.metadata
import json
import os
import re
import shutil
import signal
import site
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import TypedDict

# The gateway reads this, and the line that announces Sail.
INSTALL_FAILED = 97

UV = "uv>=0.9"
SHORTEST_SECRET = 6
PLAIN_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:==\s*([\w.!+-]+))?")


class Settings(TypedDict):
    port: int
    provided: list[str]
    requirements: list[str]
    hashed: list[str]
    indexUrl: str | None
    secrets: list[str]
    env: dict[str, str]
    roleEnv: dict[str, dict[str, str]]


def say(message: str) -> None:
    print(f"pulumi-sail: {message}", flush=True)


def version_of(distribution: str) -> str | None:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return None


def image_provides(requirement: str) -> bool:
    """Any version of Sail, PySpark or boto3 will do: an image that brings one has chosen it."""
    name = requirement.partition("==")[0]
    if name == "pysail" and shutil.which("sail"):
        return True
    return bool(version_of(name) or (name == "pyspark-client" and version_of("pyspark")))


def image_satisfies(requirement: str) -> bool:
    """Ranges, extras and markers are left to the installer."""
    match = PLAIN_REQUIREMENT.fullmatch(requirement)
    version = match and version_of(match[1])
    return bool(match and version and match[2] in (None, version))


class Installer:
    """Makes a virtual environment, in which the image's own packages stay visible behind the new ones."""

    def __init__(self, settings: Settings, env: dict[str, str], scratch: Path) -> None:
        self.scratch = scratch
        self.venv = scratch / "venv"
        self.python = self.venv / "bin" / "python"
        self.packages = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": str(self.venv)}))
        secrets = (secret for secret in settings["secrets"] if len(secret) >= SHORTEST_SECRET)
        self.secrets = sorted(secrets, key=len, reverse=True)
        self.env = {
            "UV_CACHE_DIR": str(scratch / "cache"),
            # Trust what the image trusts, as an index behind a company's own authority needs.
            "UV_SYSTEM_CERTS": "1",
            **env,
            "NO_COLOR": "1",
            "UV_PYTHON_DOWNLOADS": "never",
            "PIP_NO_INPUT": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_ROOT_USER_ACTION": "ignore",
        }
        # The index may hold a password, so it is never an argument.
        if index := settings["indexUrl"]:
            self.env.update(UV_DEFAULT_INDEX=index, PIP_INDEX_URL=index)

    def install(self, hashed: list[str], requirements: list[str]) -> None:
        uv = shutil.which("uv") or self.fetch_uv()
        self.run(uv, "venv", "--quiet", "--no-project", "--python", sys.executable, str(self.venv))
        for lines, options in ((hashed, ["--no-deps"]), (requirements, [])):
            if lines:
                listing = self.scratch / "requirements.txt"
                listing.write_text("\n".join(lines) + "\n", encoding="utf-8")
                self.run(uv, "pip", "install", "--python", str(self.python), *options, "-r", listing.name)
        inherited = "".join(f"import site; site.addsitedir({folder!r})\n" for folder in site.getsitepackages())
        (self.packages / "image.pth").write_text(inherited, encoding="utf-8")

    def fetch_uv(self) -> str:
        target = self.scratch / "uv"
        self.run(sys.executable, "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--target", str(target), UV)
        return str(target / "bin" / "uv")

    def run(self, *command: str) -> None:
        with subprocess.Popen(
            command,
            cwd=self.scratch,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process:
            for line in process.stdout or ():
                print(self.redacted(line), end="", flush=True)
        if process.returncode != 0:
            sys.exit(INSTALL_FAILED)

    def redacted(self, line: str) -> str:
        for secret in self.secrets:
            line = line.replace(secret, "***")
        return re.sub(r"://[^/\s]*@", "://***@", line)


def prepend(env: dict[str, str], name: str, folder: Path) -> None:
    env[name] = os.pathsep.join(filter(None, [str(folder), env.get(name)]))


def prepare_sail(settings: Settings, env: dict[str, str], scratch: Path) -> list[str]:
    """Installs what is missing, adds it to `env`, and returns the command that runs Sail."""
    missing = [requirement for requirement in settings["provided"] if not image_provides(requirement)]
    # Sail's own Dockerfile builds one program with Python inside, and no pysail package.
    program = None if version_of("pysail") else shutil.which("sail")
    python = sys.executable
    if missing or not all(map(image_satisfies, settings["requirements"])):
        say("installing libraries")
        installer = Installer(settings, env, scratch)
        try:
            installer.install(settings["hashed"], missing + settings["requirements"])
        except OSError as error:
            say(str(error))
            sys.exit(INSTALL_FAILED)
        python = str(installer.python)
        prepend(env, "PATH", installer.python.parent)
        if program:
            prepend(env, "PYTHONPATH", installer.packages)
    return [program] if program else [python, "-m", "pysail"]


def supervise(command: list[str], env: dict[str, str], folder: Path, stop: signal.Signals) -> int:
    """Runs Sail to its end. As process 1 this also reaps the orphans of users' code."""
    sail = subprocess.Popen(command, env=env, cwd=folder, stdin=subprocess.DEVNULL)
    signal.signal(signal.SIGTERM, lambda *_: os.kill(sail.pid, stop))
    while True:
        pid, status = os.wait()
        if pid == sail.pid:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code


def main(role: str, settings_file: str, scratch_dir: str) -> int:
    # Process 1 ignores a signal for which it has no handler.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(128 + signal.SIGTERM))
    settings: Settings = json.loads(Path(settings_file).read_text(encoding="utf-8"))
    scratch = Path(scratch_dir)
    env = {**os.environ, **settings["env"], **settings["roleEnv"][role]}
    command = prepare_sail(settings, env, scratch)
    folder = scratch / "work"
    folder.mkdir(exist_ok=True)
    address = os.environ["PULUMI_SAIL_POD_IP"]
    port = str(settings["port"])
    say("starting Sail")
    if role == "worker":
        env.update(SAIL_CLUSTER__WORKER_LISTEN_HOST=address, SAIL_CLUSTER__WORKER_LISTEN_PORT=port)
        return supervise([*command, "worker"], env, folder, signal.SIGTERM)
    env.update(SAIL_CLUSTER__DRIVER_LISTEN_HOST=address, SAIL_CLUSTER__DRIVER_EXTERNAL_HOST=address)
    server = ["spark", "server", "--ip", address, "--port", port]
    # Only on SIGINT does Sail end its sessions and delete their workers.
    return supervise([*command, *server], env, folder, signal.SIGINT)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
