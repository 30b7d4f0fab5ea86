#!/usr/bin/env bash
# usage: reading.sh [flat] [dwarf] [registers] [json] [tenfold] [ranks]
# Times the reading commands beside perf and samply, on the same files. The recordings are
# made once, in build/bench. PYTHON names the interpreter; one with debug information is best.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
XPERF=${XPERF:-$here/../../xperf}
PYTHON=${PYTHON:-$(python3 -c 'import sys; print(sys.executable)')}
RUNS=${RUNS:-7}
FIELDS=comm,tid,time,period,event,ip,sym,symoff,dso
export LC_ALL=C

mkdir -p "$here/../../build/bench"
cd "$here/../../build/bench"
# 'make test-peers' fetches these. Of two versions of perf, the faster counts.
SAMPLY=$(command -v samply || echo ../peers/samply)
NEWER_PERF=$([ -x ../peers/perf ] && echo ../peers/perf || echo perf)

# record FILE SECONDS RECORDER...
record() {
	[ -e "$1" ] && return
	echo "recording $1, for $2 s"
	"${@:3}" -q -o "$1.new" -- "$PYTHON" "$here/interpreter.py" "$2"
	mv "$1.new" "$1"
}

xperf() {
	echo "${XPERF@Q} $*"
}

# Runs the commands in turns, so that a change in the machine's pace touches all alike.
# Leaves their median times in ms[], and in mb[] their peak memory, from a run that warms the caches.
measure() {
	local i run start
	local -a command times=()

	for ((i = 1; i <= $#; i++)); do
		eval "command=(${!i})"
		/usr/bin/time -f %M -o "peak.$i" "${command[@]}" >/dev/null 2>errors ||
			{ cat errors >&2; exit 1; }
	done
	for ((run = 0; run < RUNS; run++)); do
		for ((i = 1; i <= $#; i++)); do
			eval "command=(${!i})"
			start=${EPOCHREALTIME/./}
			"${command[@]}" >/dev/null 2>&1
			times[i]+="$((${EPOCHREALTIME/./} - start))"$'\n'
		done
	done
	for ((i = 1; i <= $#; i++)); do
		ms[i]=$(printf %s "${times[i]}" | sort -n | awk -v n="$RUNS" 'NR == int(n / 2) + 1 { print $1 / 1000 }')
		mb[i]=$(($(<"peak.$i") / 1024))
	done
}

# The number of the faster of two commands.
faster() {
	awk -v a="${ms[$1]}" -v b="${ms[$2]}" -v first="$1" -v second="$2" 'BEGIN { print a <= b ? first : second }'
}

# row JOB OURS PEER_NAME THEIRS TARGET, where OURS and THEIRS number the commands last measured.
row() {
	awk -v job="$1" -v ours="${ms[$2]}" -v our_mb="${mb[$2]}" -v peer="$3" \
		-v theirs="${ms[$4]}" -v their_mb="${mb[$4]}" -v target="$5" 'BEGIN {
		printf "%-36s %6.0f ms %4d MB   %-11s %6.0f ms %4d MB   %6.2fx, target %g%s\n",
			job, ours, our_mb, peer, theirs, their_mb, theirs / ours, target,
			(theirs / ours < target ? "  MISSED" : "")
	}'
}

describe() {
	echo "$1: $("$XPERF" script -q -i "$1" -F tid | wc -l) samples, $(($(stat -c %s "$1") / 1000000)) MB"
}

flat() {
	# perf record leaves a copy of kallsyms in its cache, unless it is given -N.
	local live="--buildid-dir /nonexistent" uncached="env XDG_CACHE_HOME=/nonexistent"

	record flat.data 10 perf record -I -F 20000
	describe flat.data
	measure "perf script -i flat.data -F $FIELDS" "perf report --stdio -i flat.data" \
		"$(xperf script -i flat.data -F $FIELDS)" "$(xperf script -i flat.data -F $FIELDS "$live")" \
		"$(xperf report --stdio -i flat.data)" "$(xperf report --stdio -i flat.data "$live")" \
		"$(xperf report --stdio -s srcline -i flat.data)" \
		"perf $live script -i flat.data -F $FIELDS" "perf $live report --stdio -i flat.data" \
		"$uncached $(xperf script -i flat.data -F $FIELDS "$live")" \
		"$uncached $(xperf report --stdio -i flat.data "$live")" \
		"$NEWER_PERF script -i flat.data -F $FIELDS" "$NEWER_PERF report --stdio -i flat.data"
	row "script -F ..." 3 "perf script" "$(faster 1 12)" 10
	row "  the same, without perf's kallsyms" 4 "perf script" 8 5
	row "  and without xperf's cache of it" 10 "perf script" 8 5
	row "report --stdio" 5 "perf report" "$(faster 2 13)" 6
	row "  the same, without perf's kallsyms" 6 "perf report" 9 4
	row "  and without xperf's cache of it" 11 "perf report" 9 4
	row "report --stdio -s srcline" 7 "perf report" "$(faster 2 13)" 0.5
}

dwarf() {
	local folded
	folded=$(xperf report --folded --no-inline -i dwarf.data)

	record dwarf.data 3 perf record --call-graph dwarf -F 4000 -m 2048
	describe dwarf.data
	measure "$(xperf script -i dwarf.data)" "perf script -i dwarf.data" "$NEWER_PERF script -i dwarf.data"
	row "script, with inlines" 1 "perf script" "$(faster 2 3)" 30
	if [ ! -x "$SAMPLY" ]; then
		echo "samply is not installed; skipping report --folded"
		return
	fi
	measure "$folded" "$SAMPLY import -s --unstable-presymbolicate -o samply.json.gz dwarf.data"
	row "report --folded --no-inline" 1 samply 2 5
}

registers() {
	local bytes

	record registers.data 10 "$XPERF" record --intr-regs=YMM0-15 -F 10000
	describe registers.data
	# The bare zstd frames: the payloads of the compressed records.
	python3 - <<-'END'
		import struct
		data = open("registers.data", "rb").read()
		at, size = struct.unpack_from("<QQ", data, 40)
		end = at + size
		with open("registers.zst", "wb") as frames:
		    while at < end:
		        kind, _, size = struct.unpack_from("<IHH", data, at)
		        frames.write(data[at + 8 : at + size] if kind == 81 else b"")
		        at += size
	END
	bytes=$("$XPERF" script -q -i registers.data -F ip,iregs | wc -c)
	measure "$(xperf script -i registers.data -F ip,iregs)" "zstd -t registers.zst"
	printf '%-36s %6.0f ms %4d MB   %-11s %6.0f ms           %d MB/s of text, target 500 or half of zstd\n' \
		"script -F ip,iregs" "${ms[1]}" "${mb[1]}" "zstd -t" "${ms[2]}" $((bytes / 1000 / ${ms[1]%.*}))
}

# On one thread, since the target is of CPU time.
json() {
	local options

	record widest.data 5 "$XPERF" record -I -F 13000
	describe widest.data
	for options in "" --lanes=f32 "-F +decoded"; do
		measure "$(xperf script --threads 1 -i widest.data "$options" --json)" \
			"$(xperf script --threads 1 -i widest.data "$options")"
		row "script --json $options" 1 "as text" 2 0.5
	done
}

tenfold() {
	local job

	record flat.data 10 perf record -I -F 20000
	record tenfold.data 50 perf record -I -F 40000
	describe tenfold.data
	for job in "script -F $FIELDS" "report --stdio"; do
		measure "$(xperf "$job" -i tenfold.data)" "$(xperf "$job" -i flat.data)"
		row "${job%%,*}, tenfold" 1 "on a tenth" 2 0.1
	done
}

ranks() {
	local RUNS=3

	record rank.data 1 "$XPERF" record
	describe rank.data
	measure "$(xperf report "$(printf 'rank.data %.0s' {1..1000})")" \
		"$(xperf report "$(printf 'rank.data %.0s' {1..100})")"
	row "report of 1,000 inputs" 1 "of 100" 2 0.09
	record registers.data 10 "$XPERF" record --intr-regs=YMM0-15 -F 10000
	measure "$(xperf regs -n 1 -i registers.data)" "$(xperf report -i registers.data)"
	row "regs -n 1" 1 report 2 2
}

for tool in perf zstd /usr/bin/time; do
	command -v $tool >/dev/null || { echo "the reading benchmark needs $tool" >&2; exit 1; }
done
[ $# -gt 0 ] || set -- flat dwarf registers json tenfold ranks
echo "reading: median of $RUNS runs, output discarded, $(nproc) CPUs"
for part; do
	case $part in
	flat) flat ;;
	dwarf) dwarf ;;
	registers) registers ;;
	json) json ;;
	tenfold) tenfold ;;
	ranks) ranks ;;
	*) echo "unknown part '$part'" >&2; exit 2 ;;
	esac
done
