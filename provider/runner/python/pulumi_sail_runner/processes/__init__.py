"""Starts child processes, and ends them with all that they have started."""
