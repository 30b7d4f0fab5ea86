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
	heed "$@" matrix | diff "$BATS_FILE_TMPDIR/matrix.out" -
	heed "$@" deadlines | diff "$BATS_FILE_TMPDIR/deadlines.out" -
	heed "$@" faults "$REPEATS" | diff "$BATS_FILE_TMPDIR/faults.out" -
	between 10 "$(total vector_samples)" 100000000
}

@test "without xperf, the calls end as their manuals say" {
	cd "$BATS_FILE_TMPDIR"
	grep -Fx 'read handler, no timeout: woke, Interrupted system call, handled 1 then 1' matrix.out
	grep -Fx 'read restart, no timeout: slept on, 1, handled 1 then 1' matrix.out
	grep -Fx 'epoll_wait stop, long timeout: woke, Interrupted system call, handled 0 then 0' matrix.out
	grep -Fx 'large_write ignored, no timeout: slept on, all, handled 0 then 0' matrix.out
	grep -Fx 'poll cont+handler+blocked, brief timeout: slept on, 0, handled 0 then 1, left pending' matrix.out
	[ -s deadlines.out ]
	run -1 grep -E 'EARLY|LATE|GARBLED' matrix.out deadlines.out
	[ "$(grep -c ", $REPEATS times: " faults.out)" = 6 ]
}

@test "waits end as without xperf under the agent" {
	waits_as_alone xperf record -q --capture=agent -F 10000 "$WORKLOADS/waits"
}

# Here the tracer knows the start of a wait only if the thread was woken shortly before. The first
# timeout is late, which the workload forgives as it would a busy machine.
@test "waits end as without xperf under ptrace" {
	waits_as_alone xperf record -q --capture=ptrace -F 10000 "$WORKLOADS/waits"
}

@test "waits end as without xperf under the agent's timers" {
	waits_as_alone "$WORKLOADS/refuse" perf_event_open "$XPERF" record -q -F 10000 "$WORKLOADS/waits"
}

@test "waits end as without xperf under the tracer's timer" {
	waits_as_alone "$WORKLOADS/refuse" perf_event_open "$XPERF" record -q -F 10000 "$WORKLOADS/waits-static"
}

# Attaches to a thread that is asleep in call $1, wakes it with a signal that it ignores, and ends
# the recording by calling $2 before the call is released. The rest is the command for xperf.
wait_across_recording() {
	local subject guide

	rm -f steps
	mkfifo steps
	: >outcome
	"$WORKLOADS/waits" guided "$1" ignored <steps >outcome &
	guide=$!
	exec 5>steps
	wait_until grep -q waits outcome
	read -r subject _ <outcome
	"${@:3}" record -q -F 10000 -p "$subject" 5>&- &
	recorder=$!
	wait_until is_traced "$subject"
	echo >&5
	wait_until grep -q disturbed outcome
	$2
	wait $recorder || true
	wait_until eval "! is_traced $subject"
	exec 5>&-
	wait $guide
	tail -1 outcome
}

end_recording() {
	kill -TERM "$recorder"
}

kill_monitor() {
	kill -9 "$(monitor_of "$recorder")" "$recorder"
}

@test "a call that was taken up again outlasts the recording" {
	for call in large_write large_writev large_sendmsg recv_all recvmsg_all epoll_wait nanosleep; do
		alone=$("$WORKLOADS/waits" guided $call ignored </dev/null | tail -1)
		wait_across_recording $call end_recording "$XPERF" >recorded
		diff <(echo "$alone") recorded
		wait_across_recording $call end_recording "$WORKLOADS/refuse" perf_event_open "$XPERF" >recorded
		diff <(echo "$alone") recorded
	done
}

@test "a write that was taken up again has the right count and registers when the monitor is killed" {
	for call in large_write large_writev; do
		wait_across_recording $call kill_monitor "$XPERF" >recorded
		grep -x '.*: slept on, all, handled 0 then 0' recorded
	done
	for call in many_pieces large_send; do
		wait_across_recording $call kill_monitor "$XPERF" >recorded
		grep -x '.*: slept on, \(all\|short\), handled 0 then 0' recorded
	done
}

@test "no sample costs a traced program a SIGCONT, and vectors come back after one" {
	run -0 xperf record -q --capture=ptrace -F 10000 "$WORKLOADS/waits" compute cont+handler "$REPEATS"
	[ "$output" = "compute cont+handler, $REPEATS times: slept on, 0, handled 1 then 1" ]
	xperf record -q --capture=ptrace -F 4000 bash -c 'trap : CONT; kill -CONT $$; for ((i = 0; i < 30000; i++)); do :; done'
	has_samples 20
	between $(($(total samples) / 2)) "$(total vector_samples)" 100000
}
