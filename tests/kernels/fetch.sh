#!/usr/bin/env bash
# Fetches a Debian suite's kernel from the mirror that this machine's apt uses. Needs no root.
#
# usage: fetch.sh SUITE FILE
set -euo pipefail
# shellcheck source=cmd/packaging/debian.bash
source "$(dirname "$0")/../../cmd/packaging/debian.bash"

suite=$1 file=$2

apt=$(mktemp -d)
trap 'rm -r "$apt"' EXIT
debian_use "$suite" "$apt"
package=$(apt-cache depends linux-image-cloud-amd64 | awk '$1 == "Depends:" && $2 ~ /^linux-image/ { print $2 }')
(cd "$apt" && apt-get -qq download "$package")
dpkg-deb --fsys-tarfile "$apt"/*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$apt/vmlinuz"
mkdir -p "$(dirname "$file")"
mv "$apt/vmlinuz" "$file"
