# Loaded by every scenario. Each test runs in an empty directory of its own.
# shellcheck disable=SC2034
bats_require_minimum_version 1.5.0

TOP=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
XPERF=${XPERF:-$TOP/xperf}
BUILD=${BUILD:-$TOP/build/default}
WORKLOADS=$TOP/build/workloads

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

xperf() {
	"$XPERF" "$@"
}

need_command() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

need_cpu_flag() {
	grep -qw "$1" /proc/cpuinfo || skip "this CPU lacks $1"
}

need_root() {
	[ "$(id -u)" = 0 ] || skip "needs root"
}

first_allowed_cpu() {
	awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status
}

# Runs Python code that writes a recording with the functions of perf_data.py.
build_recording() {
	PYTHONPATH=$TOP/tests/scenarios python3 -B -c "from perf_data import *"$'\n'"$1"
}
