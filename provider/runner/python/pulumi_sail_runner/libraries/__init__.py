"""Fetches and installs a runtime's libraries."""
