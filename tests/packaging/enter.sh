#!/usr/bin/env bash
# Runs a shell command in a root, with an empty environment. What it mounts, nobody else sees.
#
# usage: enter.sh ROOT root|user COMMAND
set -euo pipefail

ids=$([ "$2" = root ] && echo 0:0 || echo 64900:64900)
exec unshare --mount --propagation private bash -ec '
	mount -t proc proc "$1/proc"
	mount --rbind /sys "$1/sys"
	mount --rbind /dev "$1/dev"
	exec env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp TERM="${TERM-dumb}" \
		DEBIAN_FRONTEND=noninteractive chroot --userspec="$2" --groups= "$1" sh -ec "cd; $3"' \
	- "$1" "$ids" "$3"
