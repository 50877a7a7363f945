"""The entry point of everything that runs beside Sail. contract.ts says how it is called.

Every module's name starts with `sail_`, so that none can be taken for a library or for a user's module.
"""

import os
import sys


def main(command: str) -> int:
    # Isolated mode leaves the script's folder off the path.
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    sys.dont_write_bytecode = True
    if command == "redact":
        from sail_redact import redact

        return redact()
    if command == "sql":
        from sail_sql import run_sql

        return run_sql()
    from sail_commands import run

    return run(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
