# The two layouts, convert, and what other tools make of a recording.
load common
load recording

PEERS=$TOP/build/peers
EVERYTHING=(-F 'comm,pid,tid,time,period,event,ip,sym,dso,iregs' --ns)

# The size in a file's header.
layout_of() {
	case $(($(od -An -tu8 -j8 -N8 "$1"))) in
	16) echo pipe ;;
	104) echo file ;;
	esac
}

samples() {
	xperf script -G -F tid,time,ip --ns "$@"
}

need_peer() {
	"$PEERS/$1" --version >/dev/null 2>&1 || skip "$1 is missing; 'make test-peers' fetches it"
}

# Records in each of these ways, and runs a command.
for_each_recording() {
	for options in '' -g --call-graph=dwarf '--user-regs -I' '-d -s --switch-events' '-e cpu-clock,page-faults'; do
		echo "record $1 $options"
		# shellcheck disable=SC2086
		xperf record -q "$1" $options "$WORKLOADS/lockstep" fork 0.1
		"${@:2}"
	done
}

perf_reads_all() {
	local perf=$1 id

	id=$(readelf -n "$WORKLOADS/lockstep" | some awk '/Build ID/ { print $3 }')
	diff -w <(some samples) <("$perf" script -G -F tid,time,ip --ns)
	[ "$("$perf" report --stats | awk '/SAMPLE events/ { print $3; exit }')" = "$(samples | wc -l)" ]
	"$perf" buildid-list | grep "$id"
	"$perf" annotate --stdio -s lockstep_loop | grep -q vpaddq
	for inject in '' -b; do
		"$perf" inject $inject -i perf.data -o injected.data
		diff <(xperf script "${EVERYTHING[@]}") <(xperf script "${EVERYTHING[@]}" -i injected.data)
	done
}

@test "perf reports on, annotates and injects a finished recording" {
	need_command perf
	for_each_recording -z1 perf_reads_all perf
}

@test "so does perf 6.12" {
	need_peer perf
	for_each_recording -z1 perf_reads_all "$PEERS/perf"
}

samply_counts_the_first_event() {
	"$PEERS/samply" import --save-only -o profile.json perf.data
	[ "$(python3 -c 'import json; print(sum(t["samples"]["length"] for t in json.load(open("profile.json"))["threads"]))')" = \
		"$(xperf script -G -F event | grep -c cpu-clock)" ]
}

@test "samply sees every sample of an uncompressed recording" {
	need_peer samply
	for_each_recording -z0 samply_counts_the_first_event
	xperf record "$WORKLOADS/lockstep" plain 0.1
	xperf convert -z0 -o perf.data
	samply_counts_the_first_event
}

hotspot_counts_all() {
	"$PEERS/hotspot-perfparser" --input perf.data --print-stats 2>/dev/null | grep -x "samples: $(samples | wc -l)"
}

@test "so does hotspot's parser" {
	need_peer hotspot-perfparser
	for_each_recording -z0 hotspot_counts_all
}

@test "only a regular file gets the file layout, and --layout=pipe can be piped into perf" {
	xperf record true
	[ "$(layout_of perf.data)" = file ]
	xperf record -o - true >piped.data
	[ "$(layout_of piped.data)" = pipe ]
	xperf record --layout=PIPE "$WORKLOADS/lockstep" plain 0.1
	[ "$(layout_of perf.data)" = pipe ]
	need_command perf
	diff -w <(some samples) <(perf script -G -F tid,time,ip --ns -i - < <(cat perf.data))
}

@test "the file layout is read from a pipe without a copy, and wherever it is cut" {
	xperf record "$LOCKSTEP_REGS" "$WORKLOADS/lockstep" plain 0.4
	TMPDIR=/nonexistent samples -i - < <(cat perf.data) 2>warnings | diff <(some samples) -
	[ ! -s warnings ]
	head -c -1 perf.data >cut.data
	samples -i cut.data 2>warnings | diff <(samples) -
	grep -q 'cut off' warnings
	head -c $(($(stat -c %s perf.data) * 3 / 4)) perf.data >cut.data
	check_lockstep -i cut.data 2>warnings
	grep -q 'cut off' warnings
	xperf report --header-only -i cut.data | grep -q 'cmdline.*lockstep plain'
}

@test "every conversion keeps all that xperf shows" {
	shown() {
		xperf script --json -F +decoded -i - <"$1" 2>"$1.warnings"
		xperf report --json -i - <"$1" 2>>"$1.warnings"
		cat "$1.warnings"
	}
	xperf record --trap --call-graph dwarf --user-regs -I -o 0.data "$WORKLOADS/ailments" nan_spreading
	xperf convert -i 0.data -o 1.data --layout pipe -z0
	xperf convert -i - -o 2.data -z9 <1.data
	xperf convert -i 2.data -o - >3.data
	[ "$(layout_of 1.data) $(layout_of 2.data) $(layout_of 3.data)" = 'pipe file pipe' ]
	(($(stat -c %s 2.data) * 4 < $(stat -c %s 1.data)))
	for step in 1 2 3; do
		diff <(some shown 0.data) <(shown $step.data)
	done
}

@test "in the pipe layout the vectors stand where perf 7.4 looks for them" {
	xperf record "$LOCKSTEP_REGS" "$WORKLOADS/lockstep" plain 0.2
	xperf convert -z0 --layout pipe -o pipe.data
	# Without xperf's notes, a reader knows nothing of items.
	build_recording 'save(open("pipe.data", "rb").read().replace(b"XPERFNOT", b"XXXXXXXX"))'
	xperf script -F ip,sym,iregs | grep -o 'R12:[^ ]*\|YMM.*' >foreign
	xperf script -F ip,sym,iregs -i pipe.data | some grep -o 'R12:[^ ]*\|YMM.*' | diff - foreign
	grep -q YMM foreign
}

@test "a recording that was cut off converts, and still says so" {
	xperf record "$WORKLOADS/lockstep" plain 0.4
	head -c $(($(stat -c %s perf.data) * 3 / 4)) perf.data >cut.data
	run -0 xperf convert -i cut.data -o whole.data
	[[ $output == *'cut off'* ]]
	samples -i whole.data 2>warnings | diff <(some samples -i cut.data) -
	grep -q 'cut off' warnings
	need_command perf
	[ "$(perf script -F tid -i whole.data | wc -l)" = "$(samples -i whole.data | wc -l)" ]
}

@test "convert refuses what would lose something" {
	xperf record true
	cp perf.data first.data
	run -2 xperf convert
	run -2 xperf convert -o x --layout dir
	[[ $output == *"use file or pipe"* ]]
	xperf convert -o perf.data -z0
	run -2 xperf convert -i perf.data.old -o perf.data
	[[ $output == *"would destroy the input"* ]]
	run -2 sh -c '"$0" convert -i perf.data.old -o - >>perf.data.old' "$XPERF"
	cmp first.data perf.data.old

	build_recording 'save(pipe_file(sample(1)), "foreign.data")
save(pipe_file(note(1, bytes([1, 0, 0, 0])) + sample(1, more=item(999, b"new"))), "newer.data")'
	run -1 xperf convert -i foreign.data -o x
	[[ $output == *"perf inject"* ]]
	run -1 xperf convert -i newer.data -o x
	[[ $output == *"newer xperf"* ]]
	[ ! -e x ]
}
