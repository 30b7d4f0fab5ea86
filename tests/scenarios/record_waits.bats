# A sample never changes what a system call does: each blocking call, against each way to
# interrupt it, ends as it does without xperf.
load common
load recording

# Enough to meet a fault that needs a sample on one instruction, as 1 in 100 calls do.
REPEATS=${WAITS_REPEATS:-500}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	"$WORKLOADS/waits" matrix >matrix.out
	"$WORKLOADS/waits" deadlines >deadlines.out
	"$WORKLOADS/waits" faults "$REPEATS" >faults.out
}

# Runs each mode of the workload at the end of the given command.
waits_as_alone() {
	"$@" matrix | diff "$BATS_FILE_TMPDIR/matrix.out" -
	"$@" deadlines | diff "$BATS_FILE_TMPDIR/deadlines.out" -
	"$@" faults "$REPEATS" | diff "$BATS_FILE_TMPDIR/faults.out" -
	between 10 "$(total vector_samples)" 100000000
}

@test "without xperf, the calls end as their manuals say" {
	cd "$BATS_FILE_TMPDIR"
	grep -Fx 'read handler, no timeout: woke, Interrupted system call, handled 1 then 1' matrix.out
	grep -Fx 'read restart, no timeout: slept on, 1, handled 1 then 1' matrix.out
	grep -Fx 'epoll_wait stop, long timeout: woke, Interrupted system call, handled 0 then 0' matrix.out
	grep -Fx 'large_write ignored, no timeout: slept on, all, handled 0 then 0' matrix.out
	grep -Fx 'poll cont+handler+blocked, brief timeout: slept on, 0, handled 0 then 1, left pending' matrix.out
	run -1 grep -E 'EARLY|LATE|GARBLED' matrix.out deadlines.out
	[ "$(grep -c ", $REPEATS times: " faults.out)" = 6 ]
}

@test "waits end as without xperf under the agent" {
	waits_as_alone xperf record -q --capture=agent -F 10000 "$WORKLOADS/waits"
}

@test "waits end as without xperf under ptrace" {
	waits_as_alone xperf record -q --capture=ptrace -F 10000 "$WORKLOADS/waits"
}

@test "waits end as without xperf under the agent's timers" {
	waits_as_alone "$WORKLOADS/refuse" perf_event_open "$XPERF" record -q -F 10000 "$WORKLOADS/waits"
}

@test "waits end as without xperf under the tracer's timer" {
	waits_as_alone "$WORKLOADS/refuse" perf_event_open "$XPERF" record -q -F 10000 "$WORKLOADS/waits-static"
}
