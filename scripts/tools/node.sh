# shellcheck shell=bash disable=SC2154 # cache.sh sets $tools.
# Node, the checkout's dependencies, and its build.

use_node() {
  if have npm && at_least "$(node --version 2>/dev/null)" 22 19; then return; fi
  from_conda node-24 "Node (22.19 or later) with npm" "nodejs=24" "node npm npx"
  prepend_path "$tools/node-24/bin"
}

use_checkout() {
  local name
  name=checkout-$(cksum <<<"$1" | cut -d ' ' -f 1)
  prepend_path "$1/node_modules/.bin"
  prepend_path "$1/scripts/tools/bin"
  locked "$name" prepare_checkout "$1" "$tools/$name.log"
}

prepare_checkout() {
  if ! node "$1/scripts/tools/modules-current.mjs"; then
    with_progress "Installing the npm dependencies" "$2" install_modules "$1"
  fi
  if [ -z "${PULUMI_SAIL_SKIP_BUILD:-}" ]; then
    (cd "$1" && node scripts/build.mjs) || die "The build failed. PULUMI_SAIL_SKIP_BUILD=1 runs a command without it."
  fi
}

install_modules() {
  cd "$1" || return
  # `npm ci` starts by removing node_modules, from under whatever is running there. Without npm's own record of the
  # folder, though, the last install never finished, and its files cannot be trusted.
  if [ -e node_modules/.package-lock.json ]; then
    npm install --no-save --include=dev --ignore-scripts --no-audit --no-fund
  else
    npm ci --include=dev --ignore-scripts --no-audit --no-fund
  fi
}
