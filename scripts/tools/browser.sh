#!/usr/bin/env bash
# Prints the path of a Chromium for the notebook's test, and first fetches Debian's if this machine has none.
set -euo pipefail

# shellcheck source=scripts/tools/cache.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/cache.sh"

# Installing the packages would need root, so Chromium and the libraries that it lacks here are only unpacked.
unpack_chromium() {
  local apt=(apt-get -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1/cache" -o "APT::Sandbox::User=$(id -un)")
  local package
  cd "$1"
  mkdir -p lists/partial cache/archives/partial
  "${apt[@]}" update
  "${apt[@]}" -o Debug::NoLocking=1 install --yes --download-only --no-install-recommends chromium fonts-dejavu-core
  for package in cache/archives/*.deb; do dpkg-deb --extract "$package" root; done
  rm -r lists cache
  echo "<fontconfig><dir>/usr/share/fonts</dir><dir>$1/root/usr/share/fonts</dir></fontconfig>" >fonts.conf
  cat >chromium <<'LAUNCHER'
#!/bin/sh
here=$(dirname "$0")
for folder in "$here"/root/lib/*-linux-* "$here"/root/usr/lib/*-linux-* "$here"/root/usr/lib/*-linux-*/pulseaudio; do
  LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
done
export LD_LIBRARY_PATH FONTCONFIG_FILE="$here/fonts.conf"
exec "$here/root/usr/lib/chromium/chromium" "$@"
LAUNCHER
  chmod +x chromium
  ./chromium --version
}

for name in chromium chromium-browser google-chrome; do
  if command -v "$name"; then exit; fi
done
if [ ! -e "$tools/chromium/.installed" ] && ! grep -qsx 'ID=debian' /etc/os-release; then
  die "Missing: a browser. Install Chromium or Google Chrome, and put it on PATH as \`chromium\`."
fi
install_once chromium "Debian's Chromium" unpack_chromium </dev/null >&2
echo "$tools/chromium/chromium"
