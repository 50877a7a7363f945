"""Decides what a pod's image lacks, and has the runner install it."""

from __future__ import annotations

import contextlib
import importlib.metadata
import json
import re
import shutil
import site
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NoReturn

from pod_settings import RUNNER_SCRIPT, Document, Installed, read_status, say

# The gateway reads this exit code, and then the failure in the termination log, of which the kubelet keeps 4 KiB.
INSTALL_FAILED = 97
TERMINATION_LOG = Path("/dev/termination-log")
TERMINATION_BYTES = 4000

UV = "uv>=0.9"
PLAIN_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:==\s*([\w.!+-]+))?")


def version_of(distribution: str) -> str | None:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return None


def image_satisfies(requirement: str) -> bool:
    """Ranges, extras and markers are left to the installer."""
    match = PLAIN_REQUIREMENT.fullmatch(requirement)
    version = match and version_of(match[1])
    return bool(match and version and match[2] in (None, version))


def image_provides(requirement: str) -> bool:
    """Any version of Sail or PySpark will do: an image that brings one has chosen it."""
    name = requirement.partition("==")[0]
    if name == "pysail":
        return bool(shutil.which("sail") or version_of(name))
    if name == "pyspark-client":
        return bool(version_of(name) or version_of("pyspark"))
    return image_satisfies(requirement)


def fail(failure: Document | None) -> NoReturn:
    if failure:
        while len(json.dumps(failure)) > TERMINATION_BYTES and len(failure["problem"]) > 100:
            failure["problem"] = failure["problem"][:-100] + "…"
        with contextlib.suppress(OSError):
            TERMINATION_LOG.write_text(json.dumps(failure), encoding="utf-8")
    sys.exit(INSTALL_FAILED)


def installer_env(env: dict[str, str], scratch: Path) -> dict[str, str]:
    return {
        "UV_CACHE_DIR": str(scratch / "cache"),
        # Trust what the image trusts, as an index behind a company's own authority needs.
        "UV_SYSTEM_CERTS": "1",
        # Sail sets this for its workers, and uv would take it for a request to show its own workings.
        **{name: value for name, value in env.items() if name != "RUST_LOG"},
        "PIP_NO_INPUT": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_ROOT_USER_ACTION": "ignore",
    }


def fetch_uv(index: str | None, env: dict[str, str], scratch: Path) -> str | None:
    """If this fails the runner uses pip, and says what is wrong with the index without showing its password."""
    target = scratch / "uv"
    fetched = subprocess.run(
        [sys.executable, "-m", "pip", "install", "--only-binary=:all:", "--target", str(target), UV],
        env={**env, "PIP_INDEX_URL": index} if index else env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    return str(target / "bin" / "uv") if fetched.returncode == 0 else None


def install(libraries: Document, env: dict[str, str], scratch: Path) -> Installed:
    """Makes a virtual environment, in which the image's own packages stay visible behind the new ones."""
    missing = [requirement for requirement in libraries["provided"] if not image_provides(requirement)]
    if not missing and not libraries["files"] and all(map(image_satisfies, libraries["requirements"])):
        return Installed()
    say("installing libraries")
    env = installer_env(env, scratch)
    venv, status = Path(libraries["environment"]), Path(libraries["statusFile"])
    uv = shutil.which("uv") or fetch_uv(libraries.get("indexUrl"), env, scratch)
    task = {**libraries, "provided": missing, "uv": uv}
    command = [sys.executable, "-I", str(RUNNER_SCRIPT), "install"]
    if subprocess.run(command, input=json.dumps(task).encode(), env=env, cwd=scratch).returncode != 0:
        fail(read_status(status).get("failure"))
    packages = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": str(venv)}))
    inherited = "".join(f"import site; site.addsitedir({folder!r})\n" for folder in site.getsitepackages())
    (packages / "image.pth").write_text(inherited, encoding="utf-8")
    return Installed(str(venv / "bin" / "python"), packages)
