# record --trap finds where an exception is raised, and changes no result.
load common
load recording

trap_sites() {
	xperf script -G -F event,ip,sym | awk '/fp-trap/ && /raise_/ { print $NF }' | sort -u | xargs
}

@test "each exception is trapped at its own instruction, with the same results and flags" {
	for kind in divzero overflow denormal; do
		same_under_record --trap=$kind -- "$WORKLOADS/raiser"
		[ "$(trap_sites)" = raise_$kind ]
	done
	same_under_record --trap=' Invalid' -- "$WORKLOADS/raiser"
	[ "$(trap_sites)" = "raise_after_hot_loop raise_in_thread raise_invalid" ]
	xperf script -F event,ip,sym | grep -A1 raise_invalid | grep -q main
}

@test "a hot site is recorded a few times, and a later one is still found" {
	same_under_record --trap=invalid -- "$WORKLOADS/raiser" 50000000
	between 8 "$(xperf script -G -F event,ip,sym | grep -c 'fp-trap.*raise_in_hot_loop')" 600
	[[ $(trap_sites) == *raise_after_hot_loop* ]]
}

@test "a program that unmasks an exception itself gets its SIGFPE" {
	for kind in invalid divzero; do
		run -8 xperf record --trap=$kind "$WORKLOADS/raiser" 0 own
	done
}

@test "traps work where perf events are refused" {
	"$WORKLOADS/refuse" perf_event_open "$XPERF" record --trap=overflow "$WORKLOADS/raiser"
	[ "$(trap_sites)" = raise_overflow ]
}

@test "a killed recorder leaves no program to die of SIGFPE" {
	"$XPERF" record --trap=invalid sh -c '"$0" 300000000 >out; echo $? >status' "$WORKLOADS/raiser" &
	wait_until has_samples 20
	kill -9 "$(monitor_of $!)" $!
	wait_until test -s status
	[ "$(cat status)" = 0 ]
}

@test "a static program runs, and is said to have no traps" {
	run -0 xperf record --trap=invalid "$WORKLOADS/lockstep-static" plain 0.05
	[[ $output == *"--trap needs the agent"* ]]
}
