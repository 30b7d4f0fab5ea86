# The archive of `make portable`, where nothing else is installed.
load roots
load ../scenarios/screen

wait_until() {
	for _ in {1..300}; do
		"$@" && return
		sleep 0.1
	done
	return 1
}

# glibc 2.28 as RHEL 8 lays it out, and a shell.
old_root() {
	mkdir -p root/{bin,dev,proc,sys,usr/bin,usr/lib/locale,usr/share/terminfo/s}
	mkdir -m 1777 root/tmp
	cp -a "$TOP/$SYSROOT/lib64" root
	cp -r "$TOP/$SYSROOT/usr/lib/locale/C.utf8" root/usr/lib/locale
	cp /lib/terminfo/s/screen root/usr/share/terminfo/s
	cp "$(command -v busybox)" root/bin
	# glibc loads libgcc_s when a thread exits.
	cp -L "$TOP/build/sysroot/lib/libgcc_s.so.1" root/lib64
	for program in $(busybox --list); do
		[ -e "root/bin/$program" ] || ln -s busybox "root/bin/$program"
	done
	chmod -R a+rX root
}

# Moved after unpacking, into a name with a space, and called through a link.
UNPACK='tar -xzf portable.tar.gz; mv xperf-* "my xperf"; mkdir bin; ln -s "../my xperf/bin/xperf" bin'

unpack() {
	install -m 644 "$TOP/$PORTABLE" root/tmp/portable.tar.gz
	as_user "$UNPACK"
}

@test "on glibc 2.28" {
	old_root
	unpack
	works_for_a_user /tmp/bin
}

@test "the browser on glibc 2.28" {
	old_root
	unpack
	add_workloads
	as_user 'cp /workloads/lockstep zähler; bin/xperf record ./zähler plain 0.2'
	in_terminal "${TOP@Q}/tests/packaging/enter.sh root user 'bin/xperf report'"
	see 'zähler .*lockstep_loop'
	tmux send-keys q
	ends_with 0
}

@test "on glibc 2.28 and Linux 5.10" {
	need_command qemu-system-x86_64
	old_root
	unpack
	add_workloads
	cp "$BATS_TEST_DIRNAME/init.sh" root/init
	"$TOP/tests/kernels/qemu.sh" 5.10 root console 5m >lanes
	tail -n 30 console
	grep -q '^use.sh succeeded on 5\.10' console
	check_lanes lanes
}

@test "on Debian 11, 12 and 13" {
	not_if_short
	for suite in bullseye bookworm trixie; do
		mkdir "$BATS_TEST_TMPDIR/$suite"
		cd "$BATS_TEST_TMPDIR/$suite"
		debian_root $suite
		unpack
		works_for_a_user /tmp/bin
	done
}

@test "each library in it comes with its licence, and xperf with its source" {
	tar -xf "$TOP/$PORTABLE" --strip-components=1
	for name in $(some grep -oP '^    \K[\w-]+(?==)' README); do
		grep -qi copyright "licenses/$name.copyright"
	done
	grep -q '^    elfutils=' README
	grep -q 'GNU LESSER' licenses/LGPL-2.1
	cmp LICENSE "$TOP/LICENSE"
	tar -tf xperf-*.tar.gz | grep -q /perf-simd.c
}
