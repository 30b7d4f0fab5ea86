#!/usr/bin/env bash
# What recording costs, beside perf in the same run. See xperf-performance(7).
#
# usage: recording.sh [stolen|switches|lives|startup|cache|sustained|size]...
set -euo pipefail

top=$(cd "$(dirname "$0")/../.." && pwd)
XPERF=${XPERF:-$top/xperf}
workloads=$top/build/workloads
# The faster one counts. 'make test-peers' fetches the second.
perfs=(perf)
[ ! -x "$top/build/peers/perf" ] || perfs+=("$top/build/peers/perf")
ROUNDS=${ROUNDS:-9}
SUSTAINED_SECONDS=${SUSTAINED_SECONDS:-60}

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch PERF_BUILDID_DIR=$scratch/.debug

median() {
	sort -g "$1" | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
}

row() {
	printf '%-44s %s\n' "$1" "$(awk "BEGIN { printf $2 }")"
}

# The rounds are interleaved, because a shared machine changes its mood by the second.
stolen() {
	local alone perf

	for ((round = 0; round < ROUNDS; round++)); do
		"$workloads/stolen" >>alone
		for i in "${!perfs[@]}"; do
			"${perfs[i]}" record -q -N -e cpu-clock -F 4000 -o - "$workloads/stolen" 2>>"plain$i" >/dev/null
		done
		"$workloads/stolen" handler 4000 >>signals
		"$XPERF" record -q --capture=agent -F 4000 --intr-regs=YMM0-15 "$workloads/stolen" >>agent
		"$XPERF" record -q -F 4000 "$workloads/stolen" >>bare
		"$workloads/stolen" tracer 4000 >>stops
		"$XPERF" record -q --capture=ptrace -F 4000 --intr-regs=YMM0-15 "$workloads/stolen" >>ptrace
	done
	alone=$(median alone) perf=$(for file in plain?; do median "$file"; done | sort -g | head -n 1)
	echo "time taken from the program at 4 kHz, less the $alone% that it loses unprofiled"
	row "  perf record" "\"%.2f%%\", $perf - $alone"
	over_perf() {
		row "  $2" "\"%.2f%%, %.2f times perf${3:+ (target: $3)}\", $(median "$1") - $alone, ($(median "$1") - $alone) / ($perf - $alone)"
	}
	over_perf signals "an empty handler"
	over_perf agent "xperf record --capture=agent, YMM0-15" 1.25
	over_perf bare "xperf record, default registers"
	over_perf stops "a tracer that only resumes"
	over_perf ptrace "xperf record --capture=ptrace, YMM0-15" 4
}

# The CPU time of the workload alone, on one CPU, under the recorder in the arguments.
switching_time() {
	"${@:2}" bash -c 'TIMEFORMAT="%U %S"; time taskset -c "$2" "$0" "$1" 50000' "$workloads/lives" "$1" \
		"$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" 2>&1 | awk '{ print $1 + $2 }'
}

switches() {
	echo "CPU time of two tasks that switch 100,000 times on one CPU"
	for pair in process-pair thread-pair; do
		for ((round = 0; round < ROUNDS; round++)); do
			switching_time $pair >>$pair.alone
			switching_time $pair perf record -q -N -e cpu-clock -F 999 -o perf.data >>$pair.perf
			for path in agent ptrace; do
				switching_time $pair "$XPERF" record -q --capture=$path >>$pair.$path
			done
		done
		row "  $pair: alone; perf" "\"%.2f s; %.2f s\", $(median $pair.alone), $(median $pair.perf)"
		for path in agent ptrace; do
			row "  $pair: $path" \
				"\"%.2f s, %.2f times perf\", $(median $pair.$path), $(median $pair.$path) / $(median $pair.perf)"
		done
	done
}

# usage: share_of_lives NAME MODE RECORDER...
share_of_lives() {
	local took sampled

	took=$("${@:3}" "$workloads/lives" "$2" 1500 500 2>/dev/null | cut -d ' ' -f 1)
	sampled=$("$XPERF" script -q -F period,ip,sym | awk '/short_work/ { sum += $1 } END { print sum / 1e6 }')
	row "  $2, $1" "\"%.0f%%\", 100 * $sampled / $took"
}

lives() {
	echo "sampled share of the time of 1,500 lives of 0.5 ms, which includes what their samples cost"
	for mode in threads forks programs; do
		share_of_lives perf $mode perf record -q -N -e cpu-clock -F 999 -o perf.data
		for path in agent ptrace; do
			share_of_lives $path $mode "$XPERF" record --capture=$path
		done
		share_of_lives timers $mode "$workloads/refuse" perf_event_open "$XPERF" record
	done
}

microseconds() {
	local start=${EPOCHREALTIME/[.,]/}

	"$@"
	echo $((${EPOCHREALTIME/[.,]/} - start))
}

startup() {
	for ((round = 0; round < ROUNDS; round++)); do
		microseconds perf record -q true >>perf.times
		# The kernel takes a while to turn perf's hooks on again after a second without events.
		sleep 1.5
		microseconds "$XPERF" record -q true >>xperf.times
	done
	echo "record true, start to exit"
	row "  perf" "\"%.0f ms\", $(median perf.times) / 1000"
	row "  xperf" "\"%.0f ms, %.0f times faster (target: 20)\", $(median xperf.times) / 1000, $(median perf.times) / $(median xperf.times)"
}

# The high rate gives even true some samples, and so binaries to keep.
cache() {
	for ((round = 0; round < 10 * ROUNDS; round++)); do
		microseconds "$XPERF" record -q -F 20000 true >>warm.times
		microseconds "$XPERF" record -q -F 20000 -N true >>uncached.times
	done
	echo "record true, with a warm build-id cache"
	row "  more than with -N" "\"%.1f ms (target: 5)\", ($(median warm.times) - $(median uncached.times)) / 1000"
}

# The workload's last act is to read the recorder's peak memory.
sustained() {
	echo "every core busy at 10 kHz (targets: none lost; under 64 MB, and flat)"
	for seconds in $((SUSTAINED_SECONDS / 10)) "$SUSTAINED_SECONDS"; do
		"$XPERF" record -F 10000 --intr-regs=YMM0-15 sh -c '
			for _ in $(seq "$(nproc)"); do "$0" plain "$1" & done; wait
			grep VmHWM /proc/$PPID/status' "$workloads/lockstep" "$seconds" >peak 2>log
		row "  $seconds s" "\"%.1f MB; %s\", $(awk '{ print $2 }' peak) / 1024, \"$(tail -n 1 log | cut -d ' ' -f 2-8 | sed 's/,$//')\""
	done
}

size() {
	local program=(xz -T1 -c -9 "$XPERF")

	echo "bytes per sample on disk, recording xz at 4 kHz"
	perf record -q -N -z -I -e cpu-clock -F 4000 -o perf.out "${program[@]}" >/dev/null
	"$XPERF" record -q -F 4000 -o xperf.out "${program[@]}" >/dev/null
	"$XPERF" record -q -F 4000 --intr-regs=YMM0-15 -o ymm.out "${program[@]}" >/dev/null
	for file in 'perf:perf record -z -I' 'xperf:xperf record (general and vector)' 'ymm:xperf record --intr-regs=YMM0-15'; do
		row "  ${file#*:}" "\"%.0f\", $(stat -c %s "${file%%:*}.out") / $("$XPERF" script -F tid -i "${file%%:*}.out" | wc -l)"
	done
}

[ $# != 0 ] || set -- stolen switches lives startup cache sustained size
for part in "$@"; do
	case $part in
	stolen) stolen ;;
	switches) switches ;;
	lives) lives ;;
	startup) startup ;;
	cache) cache ;;
	sustained) sustained ;;
	size) size ;;
	*) echo "unknown benchmark '$part'" >&2 && exit 2 ;;
	esac
done
