# For the scenarios that look at findings.

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_cpu_flag avx2
	need_cpu_flag fma
}

listed() {
	xperf report --findings --json "${@:4}" | heed python3 -c '
import json, sys
found = json.load(sys.stdin)[sys.argv[1]]
print(*sorted({eval(sys.argv[2]) for f in found if eval(sys.argv[3])}), sep="\n")' "$1" "$2" "${3:-True}"
}

# Prints the Python expression $1 for each finding f that meets the condition $2, sorted.
findings() {
	listed findings "$1" "${2:-True}" "${@:3}"
}

notes() {
	listed notes "$1" "${2:-True}" "${@:3}"
}

# The lines of $1 are the other arguments, in any order.
expect() {
	diff -u <(printf '%s\n' "${@:2}" | sed '/^$/d' | LC_ALL=C sort) <(sed '/^$/d' <<<"$1")
}

# shellcheck disable=SC2034
BY_FUNCTION='f["sym"] + " " + f["kind"]'
