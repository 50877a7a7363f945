#!/usr/bin/env bash
# Installs the SDKs that pulumi-sail/eks is built on, and prints the folder that holds them. Run it with scripts/with-tools.
# They stay out of node_modules, where Pulumi would find them and download their plugins for every example.
set -euo pipefail

here=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd -P)
# shellcheck source=scripts/tools/cache.sh
. "$here/cache.sh"

install_sdks() {
  cp "$here"/eks-sdks/package{,-lock}.json "$1"
  # An install script would download a plugin.
  npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund
  # A program has one copy of Pulumi's runtime, so the SDKs must use the project's.
  rm -r "$1/node_modules/@pulumi/pulumi"
}

name=eks-sdks-$(cksum <"$here/eks-sdks/package-lock.json" | cut -d ' ' -f 1)
install_once "$name" "Pulumi's AWS, EKS and Kubernetes SDKs" install_sdks </dev/null >&2

# With this, tsc and editors find them. A link in node_modules would lead Pulumi to them as well.
config=$here/../../sdk/nodejs/eks/tsconfig.json
settings=$(node -e '
  const paths = { "@pulumi/pulumi": ["../../../node_modules/@pulumi/pulumi"], "@pulumi/*": [process.argv[1] + "/@pulumi/*"] };
  console.log(JSON.stringify({ extends: "../../../tsconfig.json", compilerOptions: { paths }, include: ["."], exclude: [] }));
' "$tools/$name/node_modules" | prettier --stdin-filepath "$config")
[ "$(cat "$config" 2>/dev/null)" = "$settings" ] || echo "$settings" >"$config"
echo "$tools/$name/node_modules"
