#!/usr/bin/env bash
# Checks what the build needs, with CC and PKG_CONFIG. Says what is missing or too old, and how to get it.
set -u

faults='' packages='' recipes='' too_old=''

# For what Debian 11 or Ubuntu 22.04 lacks in a version that will do.
declare -A recipe=([Zydis]='
    dpkg --purge libzydis-dev libzycore-dev; apt-get install -y git cmake g++
    git clone --recursive -b v4.1.1 https://github.com/zyantific/zydis.git
    cmake -S zydis -B zydis/build -DCMAKE_BUILD_TYPE=Release -DZYDIS_BUILD_SHARED_LIB=ON \
        -DZYDIS_BUILD_TESTS=OFF -DZYDIS_BUILD_TOOLS=OFF -DZYDIS_BUILD_EXAMPLES=OFF
    make -C zydis/build install && make -C zydis/build/zycore install && ldconfig' [libtraceevent]='
    dpkg --purge libtraceevent-dev; apt-get install -y git
    git clone -b libtraceevent-1.8.4 https://git.kernel.org/pub/scm/libs/libtrace/libtraceevent.git
    make -C libtraceevent libdir_relative=lib install && ldconfig' [linux-headers]='
    download the package linux-libc-dev of Debian 12, which depends on nothing, and run
    dpkg -i linux-libc-dev_*.deb')

# usage: fault NAME LEAST PACKAGE FOUND
fault() {
	printf -v faults '%s  %-14s needs %s, found %s\n' "$faults" "$1" "$2" "${4:-none}"
	if [ -n "${recipe[$1]-}" ]; then
		recipes+=$'\n'"For $1, as root: apt-get install $3, from Debian 12 on."
		recipes+=$'\n'"Where the distribution has no $1 $2:${recipe[$1]}"$'\n'
	elif [ -n "$4" ]; then
		too_old+=" $1"
	else
		packages+=" $3"
	fi
}

# usage: module NAME LEAST PACKAGE
module() {
	$PKG_CONFIG --atleast-version="$2" "$1" 2>/dev/null ||
		fault "$@" "$($PKG_CONFIG --modversion "$1" 2>/dev/null)"
}

# usage: header NAME LEAST PACKAGE HEADER NEWEST [LIBRARY]
# For what pkg-config may not know. NEWEST is the youngest thing of HEADER that xperf uses.
header() {
	local version

	if ! $CC -E -include "$4" -xc /dev/null &>/dev/null; then
		fault "$1" "$2" "$3" ''
	elif ! $CC -include "$4" -o /dev/null -xc - "${@:6}" &>/dev/null \
		<<<"int main(void) { volatile long used = (long)$5; return !used; }"; then
		version=$(dpkg-query -W -f '${source:Upstream-Version}' "$3" 2>/dev/null)
		fault "$1" "$2" "$3" "${version:-an older or unusable one}"
	fi
}

$PKG_CONFIG --version &>/dev/null || fault pkg-config 'any version' pkg-config ''
$CC --version &>/dev/null || fault compiler 'gcc or clang' gcc ''
header glibc 2.28 libc6-dev threads.h thrd_success
header linux-headers 5.13 linux-libc-dev linux/perf_event.h PERF_ATTR_SIZE_VER7
module libdw 0.171 libdw-dev
module libelf 0.171 libelf-dev
module libzstd 1.4.0 libzstd-dev
module json-c 0.15 libjson-c-dev
module libxxhash 0.8.0 libxxhash-dev
module libtraceevent 1.3 libtraceevent-dev
module liblzma 5.0 liblzma-dev
module ncursesw 5.7 libncurses-dev
header Zydis 4.0 libzydis-dev Zydis/Zydis.h ZydisDecoderDecodeFull -l:libZydis.so
header libdeflate 1.0 libdeflate-dev libdeflate.h libdeflate_crc32 -ldeflate
header libiberty 2020 libiberty-dev libiberty/demangle.h rust_demangle_callback -liberty
header libpfm 4.1 libpfm4-dev perfmon/pfmlib_perf_event.h pfm_get_os_event_encoding -lpfm

[ -n "$faults" ] || exit 0
{
	printf 'xperf cannot be built here yet:\n%s' "$faults"
	[ -z "$packages" ] || printf '\nOn Debian or Ubuntu, as root:\n    apt-get install -y%s\n' "$packages"
	printf %s "$recipes"
	[ -z "$too_old" ] || printf '\nBuild a newer one from its source, into /usr/local:%s\n' "$too_old"
	printf '\nThe portable archive needs none of this; see Documentation/xperf-install.7.md.\n'
} >&2
exit 1
