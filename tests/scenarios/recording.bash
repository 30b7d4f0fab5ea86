# For the scenarios of xperf record.
# shellcheck disable=SC2034
LOCKSTEP_REGS=--intr-regs=R12,YMM0-15

setup() {
	need_cpu_flag avx2
	ulimit -c 0
	cd "$BATS_TEST_TMPDIR" || return
}

check_lockstep() {
	xperf script -F ip,sym,iregs "$@" | "$BATS_TEST_DIRNAME/check-lockstep"
}

# A number from report --json.
total() {
	xperf report --json "${@:2}" | python3 -c 'import json, sys; print(json.load(sys.stdin)[sys.argv[1]])' "$1"
}

between() {
	[ "$2" -ge "$1" ] && [ "$2" -le "$3" ] && return
	echo "$2 is not between $1 and $3"
	return 1
}

wait_until() {
	for _ in {1..2000}; do
		"$@" && return
		sleep 0.01
	done
	echo "waited in vain for: $*"
	return 1
}

status_field() {
	awk -v key="$2:" '$1 == key { print $2 }' "/proc/$1/status" 2>/dev/null
}

monitor_of() {
	some pgrep -P "$1" -x xperf-monitor
}

is_stopped() {
	[ "$(status_field "$1" State)" = T ]
}

is_traced() {
	[ "$(status_field "$1" TracerPid)" != 0 ]
}

has_ended() {
	[[ $(status_field "$1" State) =~ ^Z?$ ]]
}

# The file may not be there yet.
has_samples() {
	[ "$("$XPERF" script -F tid 2>/dev/null | wc -l)" -ge "$1" ]
}

# Runs a command alone and under the record options before --, and compares output and status.
same_under_record() {
	local options=() alone=0 recorded=0

	while [ "$1" != -- ]; do
		options+=("$1")
		shift
	done
	shift
	"$@" >alone.out 2>&1 || alone=$?
	((alone != 126 && alone != 127)) || fail_later "cannot run: $*"
	xperf record -q "${options[@]}" -- "$@" >recorded.out 2>&1 || recorded=$?
	diff alone.out recorded.out && [ "$alone" = "$recorded" ] && return
	echo "${options[*]} $*: status $alone alone, $recorded recorded"
	return 1
}

# Makes a directory that nobody can use, with copies of xperf and of the given files in it.
enter_public_directory() {
	need_root
	PUBLIC=$(mktemp -d)
	chmod 777 "$PUBLIC"
	cp "$XPERF" "$@" "$PUBLIC"
	cd "$PUBLIC" || return
}

teardown() {
	[ -z "${PUBLIC-}" ] || rm -r "$PUBLIC"
	tell_failures
}
