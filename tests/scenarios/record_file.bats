# The file that record writes, whatever happens to record.
load common
load recording

record_in_background() {
	rm -f perf.data pid
	env --default-signal "$XPERF" record "$@" sh -c 'echo $$ >pid; exec "$0" threads 30' "$WORKLOADS/lockstep" 2>log &
	recorder=$!
	wait_until has_samples 200
}

@test "the file is private, and the previous one is kept" {
	(umask 0 && xperf record true)
	[ "$(stat -c %a perf.data)" = 600 ]
	cp perf.data first
	xperf record true
	cmp first perf.data.old
	[ -z "$(find . -name '.xperf-*')" ]
}

@test "stock perf sees the same samples, build ids and command line" {
	need_command perf
	for options in -z1 -z0 '--user-regs -I' '--call-graph=dwarf' '-e cpu-clock,page-faults'; do
		# shellcheck disable=SC2086
		xperf record $options "$WORKLOADS/lockstep" fork 0.1
		diff -w <(xperf script -G -F tid,time,ip --ns) <(perf script -G -F tid,time,ip --ns)
		perf report --stdio | grep -q lockstep_loop
	done
	perf report --header-only | grep -q 'cmdline.* record .*lockstep fork 0.1'
	perf buildid-list | grep "$(readelf -n "$WORKLOADS/lockstep" | some awk '/Build ID/ { print $3 }')"
}

@test "-o - writes to a pipe, and keeps the workload's output out of it" {
	xperf record "$LOCKSTEP_REGS" -o - sh -c 'echo hello; "$0" plain 0.2' "$WORKLOADS/lockstep" 2>log | check_lockstep -i -
	grep -q hello log
}

@test "the name takes the rank, the host and the pid" {
	SLURM_PROCID=1 PMI_RANK=7 xperf record -o 'a %r.%h.%%.%x' true
	[ -s "a 7.$(uname -n).%.%x" ]
	"$XPERF" record -o '%p' true &
	wait $!
	[ -s $! ]
}

@test "closed standard descriptors stay closed, and out of the file" {
	xperf record sh -c '[ ! -e /proc/$$/fd/0 ] && [ ! -e /proc/$$/fd/2 ] && "$0" plain 0.2' "$WORKLOADS/lockstep-static" <&- 2>&-
	run -0 --separate-stderr xperf script -F tid
	[ -z "$stderr" ]
	between 150 "${#lines[@]}" 250
}

@test "the exit status is the workload's" {
	run -3 xperf record sh -c 'exit 3'
	run -137 xperf record sh -c 'kill -9 $$'
}

@test "what cannot be done is refused before the workload starts, and the previous file stays" {
	xperf record true
	cp perf.data previous
	printf '#!/nonexistent\n' >script
	chmod +x script
	refused() {
		run "-$1" xperf record "${@:3}"
		[[ ${#lines[@]} = 1 && $output == *"$2"* ]]
	}
	refused 2 "no command" -F 99
	refused 2 "YMM9-3" --intr-regs=YMM9-3 touch ran
	refused 2 "QMM0" -IQMM0 touch ran
	refused 2 "--intr-regs=ymm0-3" -I ymm0-3 touch ran
	refused 2 "'0'" -F 0 touch ran
	refused 2 "'lbr'" --call-graph lbr touch ran
	refused 2 "'inexact'" --trap=inexact touch ran
	refused 2 "'x'" -p x
	refused 1 "'2147483647'" -p 2147483647
	refused 1 "'missing/file': No such file" -o missing/file touch ran
	refused 1 "Is a directory" -o . touch ran
	refused 1 "No space left" -o /dev/full touch ran
	refused 1 "statically linked" --capture=agent -Iymm "$WORKLOADS/lockstep-static"
	refused 127 "'no-such-program'" no-such-program
	refused 127 "'./script'" ./script
	refused 126 "'./previous': Permission denied" ./previous
	[ ! -e ran ]
	[ ! -e perf.data.old ]
	cmp perf.data previous
}

@test "a signal to xperf finishes the file and reaches the workload" {
	for signal in INT TERM HUP; do
		record_in_background "$LOCKSTEP_REGS"
		kill -$signal $recorder
		status=0
		wait $recorder || status=$?
		[ "$(kill -l $status)" = $signal ]
		run -0 --separate-stderr xperf script -F tid
		[ -z "$stderr" ]
		grep -q "^xperf: ${#lines[@]} samples" log
	done
}

@test "a recording that kill -9 cut off opens, with a warning" {
	record_in_background "$LOCKSTEP_REGS"
	kill -9 $recorder "$(cat pid)"
	check_lockstep 2>warning
	grep -q 'cut off' warning
	! command -v perf || [ "$(perf script -F tid | wc -l)" = "$(xperf script -F tid | wc -l)" ]
}

@test "on a full disk the program finishes, the file opens, and the status is 1" {
	need_root
	mkdir small
	run -1 unshare -m sh -c 'mount -t tmpfs -o size=100k none small || exit 77
		"$0" record -F 4000 "$1" -o small/data sh -c "$2 plain 1; echo finished"
		status=$?; cp small/data perf.data; exit $status' "$XPERF" "$LOCKSTEP_REGS" "$WORKLOADS/lockstep"
	[[ ${lines[0]} == *"No space left on device"* && ${lines[1]} = finished ]]
	check_lockstep
}

@test "every sample that a full ring dropped is counted" {
	for path in agent ptrace; do
		rm -f pid
		"$XPERF" record --capture=$path -F 10000 --call-graph dwarf sh -c 'echo $$ >pid; kill -STOP $PPID; exec "$0" plain 0.6' "$WORKLOADS/lockstep" 2>log &
		wait_until test -s pid
		wait_until has_ended "$(cat pid)"
		kill -CONT $!
		wait $!
		lost=$(total lost)
		grep -q " $lost lost" log
		# Among the lost are samples of xperf's own stops, which would have been left out.
		between 1000 "$lost" 9000
		between 4500 $((lost + $(total samples))) 9000
	done
}

@test "-m sets the size of the rings" {
	xperf record -m 1 -F 4000 sh -c 'kill -STOP $PPID; "$0" plain 0.1; kill -CONT $PPID' "$WORKLOADS/lockstep"
	between 250 "$(total lost)" 600
}

@test "low limits shrink the buffers, or are named" {
	enter_public_directory "$WORKLOADS/lockstep" "$WORKLOADS/process_habits"
	for path in agent ptrace; do
		(ulimit -l 0 && as_nobody ./xperf record --capture=$path "$LOCKSTEP_REGS" ./lockstep threads 0.2)
		check_lockstep
	done
	run -0 sh -c 'ulimit -n $((40 + 4 * $(nproc --all))); ./xperf record --capture=ptrace ./process_habits starts_a_thousand_threads true'
	[[ ${lines[0]} == *"ulimit -n"* ]]
	run -0 sh -c 'ulimit -n $((40 + 4 * $(nproc --all))); ./xperf record sh -c "for i in \$(seq 200); do sleep 1 & done; wait"'
	[[ $output == *"ulimit -n"* ]]
}

@test "a workload that scribbles on the shared memory cannot crash the recorder" {
	xperf record --capture=agent --trap=invalid -F 10000 "$WORKLOADS/scribbler"
	xperf report >/dev/null
	"$WORKLOADS/refuse" perf_event_open "$XPERF" record -g "$WORKLOADS/scribbler"
	xperf report >/dev/null
}
