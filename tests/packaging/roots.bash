# Clean roots for the tests of the packages. Each test has its own, in ./root.
load ../scenarios/common
# shellcheck source=cmd/packaging/debian.bash
source "$TOP/cmd/packaging/debian.bash"

setup() {
	need_root
	need_cpu_flag avx2
	need_command mmdebstrap
	cd "$BATS_TEST_TMPDIR" || return
}

not_if_short() {
	[ -z "${SHORT-}" ] || skip "SHORT is set"
}

# usage: debian_root SUITE
debian_root() {
	unshare --mount mmdebstrap --quiet --variant=apt "$1" root "$(debian_mirror)"
}

as_root() {
	"$TOP/tests/packaging/enter.sh" root root "$1"
}

as_user() {
	"$TOP/tests/packaging/enter.sh" root user "$1"
}

add_workloads() {
	cp -r "$TOP/build/portable/workloads" root
	cp "$TOP/tests/packaging/use.sh" root/workloads
	chmod -R a+rX root/workloads
}

# usage: check_lanes FILE
check_lanes() {
	"$TOP/tests/scenarios/check-lockstep" 100 80 <"$1"
}

# usage: works_for_a_user [FOLDER_OF_XPERF]
works_for_a_user() {
	local path

	# That of the machine's own xperf, which depends on the kernel.
	path=$(setpriv --reuid=64900 --regid=64900 --clear-groups /proc/self/fd/9 record -o - true \
		9<"$XPERF" 2>&1 >/dev/null | grep -oP 'path \K\w+')
	add_workloads
	as_user "PATH=${1-}${1:+:}\$PATH /workloads/use.sh $path 0.3" >lanes
	check_lanes lanes
}
