#!/usr/bin/env bash
# Makes the Debian package of what is installed in FOLDER/debian/tmp. Needs no root.
#
# usage: deb.sh VERSION FOLDER PACKAGE
set -euo pipefail
umask 022

version=$1 package=$(realpath "$3") here=$(realpath "$(dirname "$0")")
doc=debian/tmp/usr/share/doc/xperf

cd "$2"
mkdir -p debian/tmp/DEBIAN $doc
cp "$here/control" debian
cat >debian/changelog <<END
xperf ($version) unstable; urgency=medium

  * Build xperf $version.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END

strip --remove-section=.comment debian/tmp/usr/bin/xperf
gzip -9n debian/tmp/usr/share/man/*/*
gzip -9n <debian/changelog >$doc/changelog.gz
cat "$here/../../LICENSE" "$here/copyright" >$doc/copyright
install -D -m 644 -t $doc/examples "$here/../../Documentation/example.c"
(cd debian/tmp && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)

dpkg-shlibdeps debian/tmp/usr/bin/xperf
dpkg-gencontrol -VBuilt-Using="$(dpkg-query -W -f '${source:Package} (= ${source:Version})' libiberty-dev)"
dpkg-deb --root-owner-group --build debian/tmp "$package" >/dev/null
