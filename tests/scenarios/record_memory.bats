#!/usr/bin/env bats
# What record reads out of the program's memory: deep stacks, and the functions of a JIT.
# shellcheck disable=SC2154
load symbols

hottest_stack() {
	stacks --no-inline | commonest
}

# The address and the size of each function in an uncompressed recording.
captured() {
	build_recording '
data, functions = open("perf.data", "rb").read(), []
at, data_size = struct.unpack_from("<QQ", data, 40)
end = at + data_size
while at < end:
    kind, misc, size = struct.unpack_from("<IHH", data, at)
    if kind == 20:
        address, _, length = struct.unpack_from("<QHH", data, at + 8)
        if length and not misc & 1 << 13:
            functions.append([address, 0])
        functions[-1][1] += length
    at += size
for function in functions:
    print("%x %d" % tuple(function))'
}

@test "stacks are whole beyond the dump, by the agent, by ptrace and by timers" {
	local path refusal
	for path in agent ptrace; do
		for refusal in "" perf_event_open; do
			local recorder=(${refusal:+"$WORKLOADS/refuse" "$refusal"} "$XPERF" record -q --capture="$path" --call-graph dwarf)
			"${recorder[@]}" "$WORKLOADS/far_frames" main
			[[ $(hottest_stack) == "spin<wide<huge<main<"*"<_start" ]]
			"${recorder[@]}" "$WORKLOADS/far_frames" unmapped
			[[ $(hottest_stack) == "unmapped<main<"*"<_start" ]]
			"${recorder[@]}" "$WORKLOADS/far_frames" thread
			[[ $(hottest_stack) == "spin<wide<huge<"* && $(hottest_stack) != *truncated* ]]
		done
	done
}

@test "so are those of a 32-bit program" {
	gcc -m32 -O2 -pthread -o far_frames "$TOP/tests/workloads/far_frames.c" || skip "cannot build 32-bit programs"
	./far_frames || skip "cannot run 32-bit programs"
	record --call-graph dwarf ./far_frames main
	[[ $(hottest_stack) == "spin<wide<huge<main<"*"<_start" ]]
	record --call-graph dwarf ./far_frames thread
	[[ $(hottest_stack) == "spin<wide<huge<"* && $(hottest_stack) != *truncated* ]]
}

@test "the largest dump leaves room for the rest, and a small one asks for none" {
	record --call-graph dwarf,65528 "$WORKLOADS/far_frames"
	[[ $(hottest_stack) == "spin<wide<huge<main<"*"<_start" ]]
	record --call-graph dwarf,4096 "$WORKLOADS/far_frames"
	[ "$(hottest_stack)" = "spin<wide<[truncated]" ]
}

@test "a protected page and a coroutine end the stack, and not the program" {
	record --call-graph dwarf "$WORKLOADS/far_frames" guarded
	[ "$(hottest_stack)" = "spin<wide<guarded<[truncated]" ]
	record --call-graph dwarf "$WORKLOADS/far_frames" coroutine
	[ "$(hottest_stack)" = "spin<wide<[truncated]" ]
}

@test "a JIT's function is captured once, and whole" {
	local mode
	for mode in anon memfd fork long; do
		record -z0 "$WORKLOADS/generated" $mode
		captured | diff workload.out -
	done
	"$WORKLOADS/refuse" perf_event_open "$XPERF" record -q -z0 "$WORKLOADS/generated" >workload.out
	captured | diff workload.out -
}

@test "one that replaces it is captured too, also where samples have no code" {
	local option
	for option in --capture=auto --no-regs; do
		record -z0 $option "$WORKLOADS/generated" replaced
		captured | diff workload.out -
	done
}

@test "two functions at one address stay apart" {
	record -e cpu-clock:u "$WORKLOADS/generated" shortened
	xperf annotate --full "0x$(cut -d ' ' -f 1 workload.out | uniq)" | grep -oE 'inc e.x|samples' | uniq -c | xargs >listed
	[[ $(<listed) == @('1 samples 10 inc eax 1 samples 5 inc ecx'|'1 samples 5 inc ecx 1 samples 10 inc eax') ]]
}

@test "a function that is only ever a caller is captured, and unwound through" {
	record -N --call-graph dwarf "$WORKLOADS/generated" calling
	[[ $(hottest_stack) == "spin<[unknown]<call_through"*"<_start" ]]
}

@test "perf reads a recording with captured functions" {
	need_command perf
	record "$WORKLOADS/generated" long
	[ "$(perf script -F tid 2>errors | wc -l)" = "$(xperf script -F tid | wc -l)" ]
	[ ! -s errors ]
}
