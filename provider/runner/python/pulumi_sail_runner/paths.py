"""The files beside this package.

Python puts a script's folder first on `sys.path`. So the scripts stay outside the package, where no name can be taken
for a library or for a user's module.
"""

from pathlib import Path

SOURCES = Path(__file__).parent.parent
RUNNER_SCRIPT = SOURCES / "sail_runner.py"
ENTRY_POINT_SCRIPT = SOURCES / "sail_entry_point.py"
STOCK_LOCK = SOURCES / "sail_stock.txt"
