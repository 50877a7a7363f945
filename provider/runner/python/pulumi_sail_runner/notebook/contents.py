"""Keeps a notebook's folder and its copy in the workspace alike."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ..output.stream import output
from ..status import quote
from ..storage import DRAFT_SUFFIX, StorageError, Store, copy, storage_errors

MIB = 2**20
# marimo keeps cells' outputs in `__marimo__`, and those may show secrets or data that the workspace should not hold.
NOT_KEPT = {"__marimo__", "__pycache__", ".venv"}
# An S3 key has 1,024 bytes, with its prefix.
LONGEST_NAME_BYTES = 800
DOWNLOADS_AT_ONCE = 8


class Room(NamedTuple):
    files: int
    size: int

    def holds(self, files: int, size: int) -> bool:
        return files <= self.files and size <= self.size


ROOM = Room(2000, 256 * MIB)
# Data never takes the last of the room, so that the notebooks themselves can still be saved.
ROOM_FOR_DATA = Room(1800, 224 * MIB)
# A save that was cut off between its uploads and its deletions leaves both behind.
ROOM_TO_RESTORE = Room(2 * ROOM.files, 2 * ROOM.size)


class Version(NamedTuple):
    size: int
    changed_at: int
    inode: int

    @staticmethod
    def of(facts: os.stat_result) -> "Version":
        return Version(facts.st_size, facts.st_ctime_ns, facts.st_ino)


def is_kept(name: str) -> bool:
    """A key in S3 can be anything, so this also keeps a restore inside its folder."""
    parts = name.split("/")
    is_plain = name.isprintable() and len(name.encode()) <= LONGEST_NAME_BYTES and not name.endswith(DRAFT_SUFFIX)
    return is_plain and not any(part in NOT_KEPT or part in ("", ".", "..") for part in parts)


def collide(one: str, other: str) -> bool:
    """Whether a disk may be unable to hold both: one is the other's folder, or they differ only in case."""
    one, other = f"{one.casefold()}/", f"{other.casefold()}/"
    return one.startswith(other) or other.startswith(one)


class Contents:
    """Only `restore` makes one, so a folder that was restored in part is never saved."""

    def __init__(self, store: Store, folder: Path, saved: dict[str, Version]) -> None:
        self.store = store
        self.folder = folder
        self.saved = saved
        self.reported: set[str] = set()

    @staticmethod
    def restore(store: Store, folder: Path) -> "Contents":
        names, total = [], 0
        with storage_errors():
            for name, size in store.sizes():
                if is_kept(name):
                    names.append(name)
                    total += size
                if not ROOM_TO_RESTORE.holds(len(names), total):
                    reason = f"they are far over {ROOM.files} files or {ROOM.size // MIB} MiB"
                    raise StorageError(reason, "Move the data that was put there to another place.")
            pool = ThreadPoolExecutor(DOWNLOADS_AT_ONCE)
            try:
                list(pool.map(lambda name: copy(store, name, folder / name), names))
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
            return Contents(store, folder, {name: Version.of((folder / name).stat()) for name in names})

    def save(self) -> None:
        """Deletions come last, so that a file that was renamed is never in neither place."""
        present, is_whole = self.scan()
        gone = [name for name in self.saved if name not in present] if is_whole else []
        sizes = {name: version.size for name, version in self.saved.items()}
        for name in gone:
            del sizes[name]
        total = sum(sizes.values())
        changed = [name for name, version in present.items() if version != self.saved.get(name)]
        with storage_errors():
            for name in sorted(changed, key=lambda each: (not each.endswith(".py"), present[each].size)):
                growth = present[name].size - sizes.get(name, 0)
                room = ROOM if name.endswith(".py") else ROOM_FOR_DATA
                is_new = name not in sizes
                fits = room.holds(len(sizes) + is_new, total + growth) or (growth <= 0 and not is_new)
                if fits:
                    self.delete([each for each in gone if collide(each, name)])
                else:
                    self.report(name, f"it would take the folder over {room.files} files or {room.size // MIB} MiB")
                if fits and self.upload(name, present[name]):
                    sizes[name] = present[name].size
                    total += growth
                else:
                    gone = [each for each in gone if not self.was_renamed(each, present[name])]
            self.delete(gone)

    def was_renamed(self, name: str, to: Version) -> bool:
        saved = self.saved.get(name)
        return saved is not None and (saved.inode, saved.size) == (to.inode, to.size)

    def scan(self) -> tuple[dict[str, Version], bool]:
        """The files, and whether that is all of them. One that could not be seen must not count as deleted."""
        present = {}
        errors: list[OSError] = []
        for parent, folders, files in os.walk(self.folder, onerror=errors.append):
            folders[:] = [each for each in folders if each not in NOT_KEPT]
            for file in (Path(parent, each) for each in files):
                name = file.relative_to(self.folder).as_posix()
                try:
                    facts = file.lstat()
                except OSError as error:
                    errors.append(error)
                    continue
                if stat.S_ISREG(facts.st_mode) and is_kept(name):
                    present[name] = Version.of(facts)
                else:
                    self.report(name, "only regular files with plain names are kept")
        return present, not errors

    def upload(self, name: str, version: Version) -> bool:
        """A file that is being written is left for the next save."""
        try:
            with (self.folder / name).open("rb") as file:
                content = file.read(version.size)
                if Version.of(os.fstat(file.fileno())) != version:
                    return False
        except FileNotFoundError:
            return False
        except OSError as error:
            self.report(name, str(error.strerror))
            return False
        self.store.put(name, content)
        self.saved[name] = version
        self.reported.discard(name)
        return True

    def delete(self, names: list[str]) -> None:
        for name in names:
            if name in self.saved:
                self.store.delete(name)
                del self.saved[name]

    def report(self, name: str, reason: str) -> None:
        if name not in self.reported:
            self.reported.add(name)
            output.say(f"{quote(name)} is not saved, and will be lost when the notebook stops: {reason}.")
