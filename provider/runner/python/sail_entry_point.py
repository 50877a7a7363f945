"""Calls a wheel's function as its console script would.

Usage: sail_entry_point.py MODULE:FUNCTION PROGRAM_NAME [ARGUMENT...]
"""

import pkgutil
import sys

if __name__ == "__main__":
    function = sys.argv[1]
    del sys.argv[:2]
    sys.exit(pkgutil.resolve_name(function)())
