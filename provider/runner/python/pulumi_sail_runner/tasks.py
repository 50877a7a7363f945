"""The tasks as contract.ts describes them."""

from typing import TypedDict


class _Located(TypedDict):
    uri: str
    name: str


class JobFile(_Located, total=False):
    sha256: str


class _Options(TypedDict, total=False):
    accessFix: str
    outputFile: str
    indexUrl: str | None
    inherited: list[str]
    uv: str | None


class Task(_Options):
    statusFile: str
    folder: str
    secrets: list[str]


class LibrariesTask(Task):
    provided: list[str]
    requirements: list[str]
    hashed: list[str]
    files: list[JobFile]
    toolsFolder: str
    environment: str


class WorkloadTask(Task):
    sparkRemote: str
    env: dict[str, str]


class JobWork(TypedDict, total=False):
    sql: str
    script: JobFile
    entryPoint: str
    wheel: str


class JobTask(WorkloadTask):
    work: JobWork
    args: list[str]
    automaticRestarts: int


class NotebookTask(WorkloadTask):
    host: str
    port: int
    token: str
    contentsUri: str
