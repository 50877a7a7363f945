"""Runs a job's script, wheel or SQL."""
