#!/usr/bin/env bash
# Holds each estimate of a gain against what following the remedy really gains. See xperf-performance(7).
# It fails where an estimate promises to save more of the time than the remedy does, by TOLERANCE.
set -euo pipefail

top=$(cd "$(dirname "$0")/../.." && pwd)
XPERF=${XPERF:-$top/xperf}
ROUNDS=${ROUNDS:-15}
TOLERANCE=${TOLERANCE:-0.25}

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch PERF_BUILDID_DIR=$scratch/.debug
unset XDG_CACHE_HOME

# Where a short loop lies in a cache line can matter more than its fault.
compile() {
	gcc -D_GNU_SOURCE -g -falign-loops=64 -o "$1" "$top/tests/workloads/$2.c" "${@:3}" -lm
}

# Prints the function, the kind and the estimate of each finding that has one.
estimates() {
	"$XPERF" record -q -F 4000 "$@" >/dev/null
	"$XPERF" report --findings --json | python3 -c '
import json, sys
for found in sorted(json.load(sys.stdin)["findings"], key=lambda found: found["sym"]):
    if "saving" in found:
        print(found["sym"], found["kind"], found["saving"]["speedup"])'
}

median() {
	sort -g | sed -n "$((ROUNDS / 2 + 1))p"
}

# Of the times of two functions, each named by its program. A shared host's pace changes, so they take turns.
ratio() {
	for ((round = 0; round < ROUNDS; round++)); do
		echo "$("$1" time "$2") $("$3" time "$4")"
	done | awk '{ print $2 / $4 }' | median
}

row() {
	awk -v name="$1" -v kind="$2" -v estimate="$3" -v real="$4" -v tolerance="$TOLERANCE" 'BEGIN {
		excess = 1 / real - 1 / estimate
		printf "%-28s %-14s %8.2f %8.2f%s\n", name, kind, estimate, real, (excess > tolerance ? "  too high" : "")
		exit excess > tolerance
	}' || status=1
}

twins() {
	estimates "$1" 0.1 "$2" >found
	while read -r name kind estimate; do
		row "$name" "$kind" "$estimate" "$(ratio "$1" "$name" "$1" "${name}_mended")"
	done <found
}

# For the findings of kind $1 in plain_loops, built with the options $2.
rebuilt() {
	compile before plain_loops "$2"
	estimates ./before 0.1 'open_!(sine)' | grep " $1 " >found
	while read -r name kind estimate; do
		row "$name" "$kind" "$estimate" "$(ratio ./before "$name" ./after "$name")"
	done <found
}

flushed() {
	local name kind estimate

	estimates ./slow_loops 0.1 denormal_decay >found
	read -r name kind estimate <found
	row "$name" "$kind" "$estimate" "$(ratio ./slow_loops "$name" with_flushing "$name")"
}

dispatched() {
	local variants=$top/build/workloads/variants name kind estimate

	estimates "$variants" pointer 128 | grep ' dispatch ' >found
	read -r name kind estimate <found
	row "$name" "$kind" "$estimate" "$(for ((round = 0; round < ROUNDS; round++)); do
		echo "$("$variants" pointer 128) $("$variants" pointer 256)"
	done | awk '{ print $2 / $1 }' | median)"
}

# shellcheck disable=SC2317
with_flushing() {
	"$XPERF" record -q -F 10 --fp-mode=ftz,daz ./slow_loops "$@"
}

if ! grep -qw avx2 /proc/cpuinfo; then
	echo "estimates: skipped, as this CPU lacks AVX2"
	exit
fi
status=0
printf '%-28s %-14s %8s %8s\n' "times as fast after the remedy" "" estimate measured
compile slow_loops slow_loops -O3 -march=x86-64-v3
twins ./slow_loops '!(denormal*)'
! grep -qw avx512bw /proc/cpuinfo || twins "$top/build/workloads/masks" short_rows
compile after plain_loops -O3 -march=x86-64-v3 -DPARTIAL_SUMS -fno-math-errno -fassociative-math \
	-fno-signed-zeros -fno-trapping-math
rebuilt scalar -O2
rebuilt narrow -O3
flushed
dispatched
exit $status
