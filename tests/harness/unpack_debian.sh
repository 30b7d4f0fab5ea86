#!/usr/bin/env bash
# Unpacks one package of a Debian suite, without what it depends on. Needs no root.
#
# usage: unpack_debian.sh SUITE PACKAGE FOLDER
set -euo pipefail
# shellcheck source=cmd/packaging/debian.bash
source "$(dirname "$0")/../../cmd/packaging/debian.bash"

apt=$(mktemp -d)
trap 'rm -r "$apt"' EXIT
debian_use "$1" "$apt"
(cd "$apt" && apt-get -qq download "$2")
mkdir -p "$3"
dpkg-deb -x "$apt"/*.deb "$3"
