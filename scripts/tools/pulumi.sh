# shellcheck shell=bash disable=SC2154 # cache.sh sets $tools.
# The Pulumi CLI, and a backend for those who have none.

readonly PULUMI_CLI_VERSION=3.277.0

use_pulumi() {
  if at_least "$(PULUMI_SKIP_UPDATE_CHECK=true pulumi version 2>/dev/null)" 3 216; then
    has_language_host nodejs || prepend_path "$1/scripts/tools/language-host/bin"
  else
    install_pulumi
  fi
  default_backend
}

# has_language_host LANGUAGE
has_language_host() {
  local cli
  cli=$(command -v pulumi)
  have "pulumi-language-$1" || [ -x "$(dirname "$(realpath "$cli" 2>/dev/null || echo "$cli")")/pulumi-language-$1" ]
}

install_pulumi() {
  local name=pulumi-$PULUMI_CLI_VERSION
  if [ ! -e "$tools/$name/.installed" ] && ! have curl && ! have go; then
    die "Missing: Pulumi 3.216 or later. See https://www.pulumi.com/docs/install/, or install Go or curl."
  fi
  install_once "$name" "Pulumi $PULUMI_CLI_VERSION" download_or_build_pulumi
  prepend_path "$tools/$name/bin"
  if [ -e "$tools/$name/go.mod" ]; then
    export PULUMI_SKIP_UPDATE_CHECK=${PULUMI_SKIP_UPDATE_CHECK-true}
    export PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=${PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION-true}
    export PULUMI_DISABLE_REGISTRY_RESOLVE=${PULUMI_DISABLE_REGISTRY_RESOLVE-true}
  fi
}

download_or_build_pulumi() {
  if have curl; then
    step "Trying Pulumi's installer"
    if download_pulumi "$1"; then return; fi
    step "The installer did not work: $(latest_line "$1.log")"
    rm -rf "${1:?}"/*
  fi
  have go || die "Install Pulumi from https://www.pulumi.com/docs/install/, or install Go to have it built from source."
  step "Building it from source with Go, which takes about 8 minutes on two cores"
  build_pulumi "$1"
}

# It runs inside a condition, where bash ignores `set -e`.
download_pulumi() {
  local installer=$1/installer
  mkdir "$installer" || return
  # The installer sets no time limits on its own downloads, so it gets a curl that has them.
  printf '#!/bin/sh\nexec "%s" --connect-timeout 5 --speed-limit 1000 --speed-time 30 "$@"\n' "$(command -v curl)" \
    >"$installer/curl" && chmod +x "$installer/curl" &&
    "$installer/curl" --fail --silent --show-error --location --max-time 8 --output "$installer/install.sh" \
      https://get.pulumi.com &&
    PATH=$installer:$PATH sh "$installer/install.sh" --version "$PULUMI_CLI_VERSION" --install-root "$1" --no-edit-path ||
    return
  rm -r "$installer"
  [ -x "$1/bin/pulumi" ] || { echo "It installed nothing." && false; }
}

build_pulumi() {
  local package=github.com/pulumi/pulumi/pkg/v3/cmd/pulumi plugin
  cd "$1" || return
  export GOWORK=off
  # `go install` refuses a module that has replace lines, but takes it as a tool of another module.
  go mod init pulumi-cli
  go get -tool "$package@v$PULUMI_CLI_VERSION"
  go build -v -buildvcs=false -o bin/pulumi \
    -ldflags "-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v$PULUMI_CLI_VERSION" "$package"
  # The CLI warns about these plugins unless they are beside it. Checkouts share the cache, so each leads to the caller's.
  for plugin in pulumi-language-nodejs pulumi-resource-pulumi-nodejs; do
    cat >"bin/$plugin" <<SCRIPT
#!/bin/sh
exec "\${PULUMI_SAIL_CHECKOUT:?run this under scripts/with-tools}/scripts/tools/language-host/bin/$plugin" "\$@"
SCRIPT
    chmod +x "bin/$plugin"
  done
}

# With no backend at all, the CLI would ask for an account in the Pulumi Cloud.
default_backend() {
  if [ -n "${PULUMI_BACKEND_URL:-}${PULUMI_ACCESS_TOKEN:-}" ] || is_logged_in || project_names_backend; then return; fi
  mkdir -p "$tools/pulumi-state"
  export PULUMI_BACKEND_URL=file://$tools/pulumi-state
  if [ -z "${PULUMI_CONFIG_PASSPHRASE_FILE:-}" ]; then export PULUMI_CONFIG_PASSPHRASE=${PULUMI_CONFIG_PASSPHRASE-}; fi
}

is_logged_in() {
  grep -Eqs '"current": *"[^"]' "${PULUMI_CREDENTIALS_PATH:-${PULUMI_HOME:-$HOME/.pulumi}}/credentials.json"
}

project_names_backend() {
  local dir=$PWD
  while [ -n "$dir" ] && [ ! -e "$dir/Pulumi.yaml" ]; do dir=${dir%/*}; done
  grep -qs '^backend:' "$dir/Pulumi.yaml"
}
