#!/usr/bin/env bash
# Fetches what the portable xperf is linked with from Debian 12, with each library's licence.
#
# usage: fetch_bundled.sh FOLDER
set -euo pipefail
# shellcheck source=cmd/packaging/debian.bash
source "$(dirname "$0")/debian.bash"

libraries=(libbz2-dev libdeflate-dev libdw-dev libelf-dev libiberty-dev libjson-c-dev liblzma-dev
	libncurses-dev libpfm4-dev libtraceevent-dev libxxhash-dev libzstd-dev libzycore-dev libzydis-dev
	zlib1g-dev)
# The kernel's headers, two of the copyright files, and the licences that those refer to.
others=(linux-libc-dev libbz2-1.0 libtinfo6 base-files)

downloads=$(mktemp -d)
trap 'rm -r "$downloads"' EXIT
debian_use bookworm "$downloads" deb-src
(cd "$downloads" && apt-get -qq download "${libraries[@]}" "${others[@]}" &&
	apt-get -qq source --download-only zydis >/dev/null)

mkdir -p "$1"/{zydis,licenses}
cd "$1"
for package in "$downloads"/*.deb; do
	dpkg-deb --fsys-tarfile "$package" | tar -x ./usr
done
tar -xf "$downloads"/zydis_*.orig.tar.gz -C zydis --strip-components=1

cp usr/share/common-licenses/{GPL-2,GPL-3,LGPL-2,LGPL-2.1,LGPL-3} licenses
for library in "${libraries[@]}"; do
	read -r name version < <(dpkg-deb -W --showformat '${source:Package} ${source:Version}\n' \
		"$downloads/$library"_*.deb)
	cp "usr/share/doc/$library/copyright" "licenses/$name.copyright"
	echo "    $name=$version"
done | sort -u >"$downloads/versions"
mv "$downloads/versions" .
