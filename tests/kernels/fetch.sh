#!/usr/bin/env bash
# Fetches a Debian suite's kernel from the mirror that this machine's apt uses. Needs no root.
#
# usage: fetch.sh SUITE FILE
set -euo pipefail

suite=$1 file=$2

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
if [ -z "$mirror" ]; then
	echo "apt knows no Debian mirror to fetch a kernel from; run 'apt-get update'" >&2
	exit 1
fi

apt=$(mktemp -d)
trap 'rm -r "$apt"' EXIT
mkdir -p "$apt/lists/partial"
touch "$apt/status"
echo "deb [arch=amd64 target=Packages signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$apt/sources.list"

# Lists of its own leave the machine's alone, and its proxies and credentials still apply.
cat >"$apt/apt.conf" <<END
Dir::Etc::SourceList "$apt/sources.list";
Dir::Etc::SourceParts "-";
Dir::State::Lists "$apt/lists";
Dir::State::Status "$apt/status";
Dir::Cache "$apt";
Dir::Cache::pkgcache "pkgcache.bin";
Acquire::Retries 3;
APT::Sandbox::User "$(id -un)";
#clear APT::Update;
END

apt-get -c "$apt/apt.conf" -qq update
package=$(apt-cache -c "$apt/apt.conf" depends linux-image-cloud-amd64 | awk '$1 == "Depends:" && $2 ~ /^linux-image/ { print $2 }')
(cd "$apt" && apt-get -c apt.conf -qq download "$package")
dpkg-deb --fsys-tarfile "$apt"/*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$apt/vmlinuz"
mkdir -p "$(dirname "$file")"
mv "$apt/vmlinuz" "$file"
