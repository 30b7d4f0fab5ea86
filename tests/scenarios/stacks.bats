#!/usr/bin/env bats
# Call chains, unwinding and JIT code.
# shellcheck disable=SC2154
load symbols

hottest_stack() {
	stacks --no-inline | commonest
}

@test "DWARF stacks are whole: threads, signal handlers, callbacks and calls that never return" {
	local mode
	local -A expected=(
		[thread]='spin<middle<thread_main<*'
		[signal]='spin<middle<handler<*<raise<main<*<_start'
		[callback]='spin<middle<compare<*qsort*<main<*<_start'
		[noreturn]='spin<middle<never_return<end_in_a_call<main<*<_start'
	)
	for mode in "${!expected[@]}"; do
		record --call-graph dwarf,16384 "$WORKLOADS/frames" "$mode"
		run -0 --separate-stderr hottest_stack
		# shellcheck disable=SC2053
		[[ $output == ${expected[$mode]} && $output != *truncated* ]]
	done
}

@test "a 32-bit program" {
	build gcc -m32 -g || skip "cannot build 32-bit programs"
	./frames plt || skip "cannot run 32-bit programs"
	record --no-regs --call-graph dwarf ./frames inline
	assert_inlines_and_lines
	[[ $(hottest_stack) == "spin<middle<main<"*"<_start" ]]
}

@test "unwinding finds a return address that stays in a link register" {
	record --call-graph dwarf "$WORKLOADS/frames" link
	[[ $(hottest_stack) == "linked_leaf<call_linked<main<"*"<_start" ]]
}

@test "frame pointers give the line of each call, and inlines on request" {
	build gcc -g -fno-omit-frame-pointer
	record -g ./frames inline
	assert_inlines_and_lines --inline
	record -g ./frames noreturn
	[[ $(stacks | commonest) == "spin<middle<never_return<end_in_a_call<main<"* ]]
}

@test "a stack that is cut short is marked, with the share and the remedy" {
	record --call-graph dwarf,4096 "$WORKLOADS/frames" deep
	run -0 --separate-stderr hottest_stack
	[[ $output == "spin<middle<recurse<"*"<recurse<[truncated]" ]]
	[[ $stderr =~ \((9[0-9]|100)\...%\)\ are\ cut\ short.*dwarf,65528 ]]
	record --call-graph dwarf,65528 "$WORKLOADS/frames" deep
	[[ $(hottest_stack) == *"<recurse<main<"*"<_start" ]]

	record -g "$WORKLOADS/frames" inline
	run -0 xperf report --folded
	[[ $output == *"[truncated];"* && $output == *-fno-omit-frame-pointer* ]]

	build gcc -fno-omit-frame-pointer
	record -g ./frames deep
	run -0 --separate-stderr hottest_stack
	[[ $output == *"<recurse<[truncated]" && $stderr == *perf_event_max_stack* ]]
}

@test "OpenBLAS's assembly, whose rules are empty and whose frames are huge, is no end" {
	local path
	python3 -c 'import ctypes; ctypes.CDLL("libopenblas.so.0")' || skip "OpenBLAS is not installed"
	for path in agent ptrace; do
		OPENBLAS_NUM_THREADS=1 record -e cpu-clock:u --capture=$path --call-graph dwarf \
			python3 "$TOP/tests/workloads/blas.py" 1.5
		xperf script -F ip,sym,dso --no-inline | heed awk -v RS= '
			$3 ~ /openblas/ { all++; whole += !/truncated/ }
			END { print whole, all; exit !(all && whole >= 0.95 * all) }'
	done
}

@test "no frame of the agent is in a stack" {
	local graph
	build gcc -fno-omit-frame-pointer
	for graph in fp dwarf; do
		record --capture=agent --call-graph $graph ./frames thread
		[[ $(hottest_stack) == "spin<middle<thread_main<"* && $(hottest_stack) != *truncated* ]]
		run -0 xperf script -F ip,sym,dso
		[[ $output != *xperf-agent* ]]
	done
}

@test "a perf map names JIT code, and unwinding gets through it" {
	record --call-graph dwarf "$WORKLOADS/jit" map
	run -0 --separate-stderr hottest_stack
	rm "$(<workload.out)"
	[[ $output == "second<run<main<"*"<_start" ]]
}

@test "a jitdump names an address by what was there at the time" {
	for clock in monotonic realtime; do
		record -k $clock "$WORKLOADS/jit" dump
		[ "$(xperf script -F sym | grep -oE 'first|second' | uniq | xargs)" = "first second" ]
	done
	record_with_perf -k mono "$WORKLOADS/jit" dump
	[ "$(xperf script -F sym | grep -oE 'first|second' | uniq | xargs)" = "first second" ]
	truncate -s -1 "$(<workload.out)"
	run -0 xperf script -F sym
	[[ $output == *first* && $output == *"cut short at offset 113"* ]]
}

@test "node's jitdump gives functions, and no wrong lines" {
	need_command node
	printf '%s\n' '// fib' 'function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }' \
		'for (let i = 0; i < 40; i++) fib(30)' >fib.js
	record node --perf-prof fib.js
	[[ $(hottest sym) == *"fib $PWD/fib.js:2"* ]]
	xperf script -F sym,srcline | grep -A1 'fib .*js:2' >lines.txt
	run -1 grep -vE 'fib .*js:2|^--|^  (fib.js:[1-3]$|.JIT)' lines.txt
}

@test "the JVM's perf map" {
	need_command javac
	echo 'class Fib { static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
		public static void main(String[] a) { System.out.println(ProcessHandle.current().pid());
		for (int i = 0; i < 100; i++) fib(30); } }' >Fib.java
	javac Fib.java
	record java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Fib
	run -0 hottest sym
	rm "/tmp/perf-$(<workload.out).map"
	[ "$output" = "int Fib.fib(int)" ]
}

@test "script agrees with perf on perf's own recordings" {
	local graph
	need_text_of_perf_6_1
	for graph in "" -g "--call-graph dwarf"; do
		# shellcheck disable=SC2086
		record_with_perf $graph "$WORKLOADS/frames" callback
		"$BATS_TEST_DIRNAME/compare-with-perf" --at-least 95 "$XPERF"
	done
}
