"""Makes a runtime's Python environment."""

from pathlib import Path

from ..status import Status
from ..tasks import LibrariesTask
from .copies import check_installed, check_resolution
from .fetch import fetch_once
from .installer import Installer, packages_of
from .local import local_sources
from .requirements import name_of


def install(task: LibrariesTask, status: Status) -> None:
    fetched = fetch_once(task, status)
    status.update(step="installing")
    requirements = [*task["requirements"], *fetched["requirements"]]
    hashed = [*task["hashed"], *fetched["hashed"]]
    everything = [*task["provided"], *requirements]
    libraries = set(map(name_of, requirements))

    installer = Installer(task, Path(task["environment"]))
    installer.create()
    afresh = installer.afresh(local_sources(requirements))
    # pip cannot be told which versions to prefer, but it keeps what is installed wherever the libraries allow.
    if task["provided"] and not installer.uv:
        installer.add_stock(task["provided"])
    # These go alone: once pip sees one hash, it wants one for every package.
    # They go first, since resolving checks no hash, and may run a source archive's code.
    if hashed:
        installer.add_hashed(hashed)
    dependents = installer.resolve(everything, *afresh) if requirements or (everything and installer.uv) else {}
    check_resolution(dependents, libraries)
    if everything:
        installer.add(everything, *afresh)
    check_installed(packages_of(installer.environment), dependents, libraries)
