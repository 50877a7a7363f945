"""Requirements that name a package on this machine, whose content can change under the same name."""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .requirements import name_of

# backends/local/environments/index.ts looks for the same.
LOCAL_SOURCE = re.compile(r"[^;@]*@\s*((?:(?:git\+)?file:|/)\S+)", re.IGNORECASE)
# The folders that tools leave beside a package's source. With these, each install would call for another.
LEFTOVER = re.compile(r"\..*|__pycache__|node_modules|.*\.egg-info")
BUILD_FILES = ("pyproject.toml", "setup.py")
# A larger file is most likely data, which would take long to read at each start.
MAX_READ_BYTES = 16 * 2**20
GIT_SECONDS = 60


def local_sources(requirements: Iterable[str]) -> dict[str, str]:
    """The path or URL of each local package, by its name."""
    return {name_of(each): match[1] for each in requirements if (match := LOCAL_SOURCE.match(each))}


def is_leftover(folder: Path) -> bool:
    if folder.name == "build" and any((folder.parent / name).exists() for name in BUILD_FILES):
        return True
    return bool(LEFTOVER.fullmatch(folder.name)) or (folder / "pyvenv.cfg").exists()


def files_under(path: Path, seen: set[Path]) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir() and path.resolve() not in seen:
        seen.add(path.resolve())
        for child in sorted(path.iterdir()):
            # A build cannot use what cannot be read either, and says so if it needs it.
            with suppress(OSError):
                if not (child.is_dir() and is_leftover(child)):
                    yield from files_under(child, seen)


def fingerprint(file: Path) -> bytes:
    stats = file.stat()
    if stats.st_size > MAX_READ_BYTES:
        return f"{stats.st_size} {stats.st_mtime_ns}".encode()
    return hashlib.sha256(file.read_bytes()).digest()


def digest_of(source: str) -> str:
    """The installer is left to report a source that is missing."""
    # Installers fill in ${NAME} too.
    source = os.path.expandvars(source)
    path = source if source.startswith("/") else unquote(urlsplit(source).path)
    digest = hashlib.sha256()
    with suppress(OSError, subprocess.TimeoutExpired):
        if source.lower().startswith("git+"):
            command = ["git", "ls-remote", "--", path if os.path.exists(path) else path.rpartition("@")[0]]
            digest.update(subprocess.run(command, capture_output=True, timeout=GIT_SECONDS).stdout)
        else:
            for file in files_under(Path(path), set()):
                with suppress(OSError):
                    digest.update(os.fsencode(file) + b"\0" + fingerprint(file))
    return digest.hexdigest()
