# shellcheck shell=bash disable=SC2154 # cache.sh sets $tools.
# What Pulumi needs for YAML and Python programs. Pulumi's own releases bring both language hosts; a Go build has neither.

readonly PULUMI_YAML_VERSION=1.36.0

# from_go NAME DESCRIPTION FUNCTION [ARGUMENT...]
from_go() {
  if [ ! -e "$tools/$1/.installed" ] && ! have go; then
    die "Missing: $2. Install Pulumi from https://www.pulumi.com/docs/install/, or install Go."
  fi
  install_once "$@"
}

use_yaml_host() {
  local name=pulumi-yaml-$PULUMI_YAML_VERSION
  if has_language_host yaml; then return; fi
  from_go "$name" "Pulumi's YAML language host (a Go build, about 3 minutes on two cores)" build_yaml_host
  prepend_path "$tools/$name/bin"
}

build_yaml_host() {
  local package=github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml
  cd "$1" || return
  export GOWORK=off
  # It compiles only against the release of Pulumi that it names, so it cannot share the CLI's module.
  go mod init pulumi-yaml-host
  go get -tool "$package@v$PULUMI_YAML_VERSION"
  go build -v -buildvcs=false -ldflags "-s -w" -o bin/pulumi-language-yaml "$package"
}

# use_python_sdk_generator SOURCE: sets $generator to the program that SOURCE builds.
use_python_sdk_generator() {
  local name
  name=python-sdk-generator-$PULUMI_CLI_VERSION-$(cksum <"$1" | cut -d ' ' -f 1)
  from_go "$name" "Pulumi's generator of Python SDKs" build_python_sdk_generator "$1"
  # shellcheck disable=SC2034 # The caller reads it.
  generator=$tools/$name/generator
}

build_python_sdk_generator() {
  cd "$1" || return
  export GOWORK=off
  cp "$2" main.go
  # With the module versions of the CLI, Go has compiled most packages already.
  if [ -e "$tools/pulumi-$PULUMI_CLI_VERSION/go.sum" ]; then
    cp "$tools/pulumi-$PULUMI_CLI_VERSION"/go.{mod,sum} .
  else
    go mod init python-sdk-generator
    go get "github.com/pulumi/pulumi/pkg/v3/codegen/python@v$PULUMI_CLI_VERSION"
  fi
  go build -v -buildvcs=false -ldflags "-s -w" -o generator .
}
