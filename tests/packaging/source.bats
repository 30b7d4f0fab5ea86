# The archive of `make dist`, and the README's first command, as root without sudo or git.
load roots

# usage: source_root SUITE
source_root() {
	not_if_short
	debian_root "$1"
	mkdir root/tmp/xperf
	tar -xf "$TOP/$DIST" -C root/tmp/xperf --strip-components=1
	README_COMMAND=$(some grep -m 1 'apt-get update' root/tmp/xperf/README.md)
}

builds_and_works() {
	as_root "cd xperf; export WERROR=1; $README_COMMAND" >log
	grep '^scalar .* dot ' log
	as_root 'make -s -C xperf install; rm -r xperf/xperf xperf/build'
	works_for_a_user
}

# usage: stand_in PACKAGE TAG FOLDER
# Makes a repository of the source in FOLDER, in place of the one that the advice names.
stand_in() {
	git -C "$3" init -q
	git -C "$3" add -f .
	git -C "$3" -c user.name=test -c user.email=test@xperf.example commit -qm "$2"
	git -C "$3" tag "$2"
	git config -f root/tmp/.gitconfig "url./tmp/upstream/$1.insteadOf" "$(some grep -o "https://.*/$1.git" advice)"
}

# usage: unpack_source PACKAGE FOLDER
unpack_source() {
	apt-get -qq source --download-only "$1"
	mkdir -p "$2"
	tar -xf "$1"_*.orig.tar.?z -C "$2" --strip-components=1 --no-same-owner
}

@test "it builds on Debian 12" {
	source_root bookworm
	builds_and_works
}

@test "it builds on Debian 13, and makes both archives again" {
	source_root trixie
	builds_and_works
	as_root 'apt-get -qq install dpkg-dev; cd xperf; make -s -j"$(nproc)" deb dist; dpkg -i build/*.deb' >/dev/null
	as_user '/usr/bin/xperf record true'
	diff <(some tar -tf "$TOP/$DIST") <(tar -tf "root/tmp/xperf/$DIST")
}

@test "on Debian 11 it says what is too old, and builds after that advice" {
	source_root bullseye
	packages=$(some grep -oP '\blib[\w-]+-dev' <<<"$README_COMMAND" | grep -v zydis | xargs)
	as_root "apt-get -qq update; apt-get -qq install gcc make pkg-config $packages" >/dev/null
	run -2 as_root 'make -j2 -C xperf'
	tee advice <<<"$output"
	[ "$(grep -oP '^  \K\S+(?= +needs)' advice | xargs)" = 'linux-headers libtraceevent Zydis' ]
	[[ $output != *error* ]]

	debian_use trixie "$PWD/trixie" deb-src
	unpack_source zydis root/tmp/upstream/zydis
	unpack_source zycore-c root/tmp/upstream/zydis/dependencies/zycore
	unpack_source libtraceevent root/tmp/upstream/libtraceevent
	stand_in zydis v4.1.1 root/tmp/upstream/zydis
	stand_in libtraceevent libtraceevent-1.8.4 root/tmp/upstream/libtraceevent
	debian_use bookworm "$PWD/bookworm"
	(cd root/tmp && apt-get -qq download linux-libc-dev)

	as_root "$(sed -n 's/^    //p' advice | grep -v '^download')" >/dev/null
	as_root 'cd xperf; make -s -j"$(nproc)"; cp xperf /usr/local/bin'
	works_for_a_user
}
