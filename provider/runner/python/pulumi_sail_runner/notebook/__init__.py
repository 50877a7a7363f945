"""Serves a notebook with marimo, and keeps its files in the workspace."""
