"""Usage: stack.py PROGRAM COMMAND. Runs a Python program inline, so that it needs no language host."""

import runpy
import sys

from pulumi import automation

program, command = sys.argv[1:]
stack = automation.select_stack(
    "dev",
    project_name="journey",
    program=lambda: runpy.run_path(program) and None,
    opts=automation.LocalWorkspaceOptions(work_dir="."),
)
if command == "up":
    stack.up(on_output=print)
else:
    stack.preview(on_output=print, expect_no_changes=True, diff=True)
