"""Importing this package fills `harness.CASES`."""

from . import formats, paths, queries, session, tables

__all__ = ["formats", "paths", "queries", "session", "tables"]
