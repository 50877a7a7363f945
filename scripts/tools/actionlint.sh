#!/usr/bin/env bash
# Runs actionlint, the checker of GitHub workflows, and first installs it if it is missing.
set -euo pipefail

# shellcheck source=scripts/tools/cache.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/cache.sh"

if ! have actionlint; then
  from_conda actionlint-1.7 actionlint actionlint=1.7 actionlint </dev/null >&2
  prepend_path "$tools/actionlint-1.7/bin"
fi
exec actionlint "$@"
