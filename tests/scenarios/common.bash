# Loaded by every scenario. Each test runs in an empty directory of its own.
# shellcheck disable=SC2034
bats_require_minimum_version 1.5.0

TOP=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
XPERF=${XPERF:-$TOP/xperf}
BUILD=${BUILD:-$TOP/build/default}
WORKLOADS=$TOP/build/workloads
FAILURES=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}.failures
# No test sees the copies of binaries that another left, nor the user's.
export PERF_BUILDID_DIR=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}.cache

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# bats misses a failure inside a pipeline, $(...) or <(...). This one fails the test at its end.
fail_later() {
	echo "$*" >>"$FAILURES"
}

tell_failures() {
	[ ! -e "$FAILURES" ] || ! cat "$FAILURES"
}

teardown() {
	tell_failures
}

teardown_file() {
	tell_failures
}

# Runs a command whose failure must not get lost. The test's own shell sees the status, and so does
# the one subshell of `run`. A reader that has seen enough may end the command with SIGPIPE.
heed() {
	local code=0 seen_to=0

	"$@" || code=$?
	[[ " ${FUNCNAME[*]} " != *" run "* ]] || seen_to=1
	((code == 0 || code == 141 || BASH_SUBSHELL <= seen_to)) || fail_later "status $code from: $*"
	return $code
}

# For a loop's list, or a side of a comparison: a command that must succeed, and print something.
some() {
	(set -o pipefail && "$@" | grep -a '') || fail_later "failed, or printed nothing: $*"
}

xperf() {
	heed "$XPERF" "$@"
}

# The names of xperf's commands.
commands() {
	xperf --help | awk '/^  [a-z]/ { print $1 }'
}

need_command() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

# Later versions have wider columns, and other addresses in call chains.
need_text_of_perf_6_1() {
	[[ $(perf --version) == *" 6.1."* ]] || skip "xperf's text is that of perf 6.1"
}

need_cpu_flag() {
	grep -qw "$1" /proc/cpuinfo || skip "this CPU lacks $1"
}

need_root() {
	[ "$(id -u)" = 0 ] || skip "needs root"
}

# Runs a command as an ordinary user. The kernel counts locked memory by user, so each file of tests
# has its own, from ids that distributions leave unused.
as_nobody() {
	local files=("${BATS_TEST_FILENAME%/*}"/*.bats) id=65000

	until [ "${files[id - 65000]}" = "$BATS_TEST_FILENAME" ]; do ((id++)); done
	setpriv --reuid=$id --regid=$id --clear-groups "$@"
}

first_allowed_cpu() {
	awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status
}

# Runs Python code that writes a recording with the functions of perf_data.py.
build_recording() {
	PYTHONPATH=$TOP/tests/scenarios python3 -B -c "from perf_data import *"$'\n'"$1"
}
