# Shares are true, or the recording says that they are not.
load common
load recording

# The milliseconds that the samples which match a pattern stand for.
sampled() {
	xperf script -G -F period,ip,sym 2>/dev/null | awk "/$1/"' { sum += $1 } END { printf "%d", sum / 1e6 }'
}

# Runs the lives workload at the end of a command. The bounds are wide, for a busy
# host; make bench has the figures.
shares_are_true() {
	local others own

	"$@" >truth
	read -r others own <truth
	echo "$*: $(sampled short_work) of $others ms, $(sampled own_work) of $own ms"
	between $((others / 2)) "$(sampled short_work)" $((others * 2))
	between $((own / 2)) "$(sampled own_work)" $((own * 2))
}

@test "lives shorter than a period get their share" {
	for path in agent ptrace; do
		for mode in threads forks programs; do
			shares_are_true xperf record -q --capture=$path -F 500 "$WORKLOADS/lives" $mode 400 600
		done
	done
}

@test "short threads that follow each other on one CPU get their share" {
	cpu=$(first_allowed_cpu)
	shares_are_true taskset -c "$cpu" "$XPERF" record -q -F 500 "$WORKLOADS/lives" threads 400 600
}

@test "timers sample lives shorter than a tick" {
	"$WORKLOADS/refuse" perf_event_open "$XPERF" record -q "$WORKLOADS/lives" threads 1500 500 >truth
	read -r others _ <truth
	# The scheduler starts threads at a tick when the CPUs are busy, and that hides some.
	between $((others / 5)) "$(sampled short_work)" $((others * 2))
}

@test "timers under ptrace do not take a system call's time for its caller's" {
	"$WORKLOADS/refuse" perf_event_open "$XPERF" record -q --capture=ptrace "$WORKLOADS/lives" threads 600 500 >truth
	read -r others own <truth
	between 0 "$(sampled ' (_*clone|start_thread|.*futex|.*read|.*write)')" $(((others + own) / 5))
	between 1 "$(sampled own_work)" $((own * 2))
	# On the program's own CPU, the monitor gets few turns outside its calls.
	[ "$(sampled own_work)" -ge $((own / 5)) ] || xperf report | grep -q 'samples cover'
}

@test "time that no sample covers is told of" {
	cpu=$(first_allowed_cpu)
	for events in cpu-clock page-faults,cpu-clock; do
		run -0 xperf record -e $events --no-regs -F 100 taskset -c "$cpu" \
			sh -c 'for i in $(seq 400); do "$0" life 1500000 1; done >/dev/null' "$WORKLOADS/lives"
		[[ $output == *"samples cover "*"% of the "*" of CPU time"* ]]
		xperf report | grep -q 'samples cover'
	done
	# The warning is right for a run that the host has stalled.
	for _ in {1..5}; do
		run -0 xperf record "$WORKLOADS/lockstep" plain 0.3
		[[ $output == *"samples cover"* ]] || return 0
	done
	false
}

@test "kernel time keeps its share after a spell without any" {
	need_root
	for path in agent ptrace; do
		xperf record --capture=$path -F 2000 bash -c '"$0" plain 0.6; TIMEFORMAT=%3S
			time timeout 0.6 dd if=/dev/zero of=/dev/null bs=1M; :' "$WORKLOADS/lockstep" 2>log
		truth=$(awk 'NR == 1 { print $1 * 1000 }' log)
		[ "$truth" -gt 0 ]
		between $((truth * 7 / 10)) "$(sampled ' ffffffff')" $((truth * 2 + 100))
	done
}

monitors_descriptors() {
	find "/proc/$(monitor_of "$1")/fd" -lname '*perf_event*' | wc -l
}

@test "forked children share their parent's events, until one runs a program" {
	mkfifo go
	touch shared
	"$XPERF" record -F 2000 bash -c 'spin() { for ((i = 0; i < 30000; i++)); do :; done; echo $BASHPID >>$1; }
		for _ in {1..8}; do { spin shared; read -r _ <go; spin apart; } & done
		read -r _ <go; sleep 0; wait' &
	recorder=$!
	wait_until awk 'END { exit NR != 8 }' shared
	# For each CPU, one that signals and one that watches, besides the recorder's three.
	between 1 "$(monitors_descriptors $recorder)" $((5 * $(nproc --all)))
	exec {writer}>go
	printf '\n%.0s' {1..9} >&$writer
	wait $recorder
	exec {writer}>&-
	xperf script -F tid,iregs | awk '/MM/ { count[$1]++ } END { for (tid in count) if (count[tid] >= 20) print tid }' | sort >sampled
	[ "$(wc -l <apart)" = 8 ]
	diff <(sort apart) <(sort apart | comm -12 - sampled)
}

# Attaches as an ordinary user who may lock so many KiB.
attach_to_pool() {
	(ulimit -l "$1" && as_nobody ./xperf record -F 10000 --call-graph dwarf -p "$2" -- sleep 1)
	[ "$(xperf script -G -F tid,iregs | awk '/MM/ { print $1 }' | sort -u | wc -l)" = 150 ]
	xperf report --folded | grep -q 'start_thread;work_now_and_then;other_work'
}

@test "every thread of a pool is sampled with stacks, whatever memory may be locked" {
	enter_public_directory "$WORKLOADS/lives"
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "perf_event_paranoid is above 2"
	[ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" = 0 ] || skip "Yama forbids -p"
	as_nobody sh -c 'echo $$ >pid; exec ./lives pool 150' &
	wait_until test -s pid
	wait_until grep -q 'Threads:.150' "/proc/$(cat pid)/status"
	attach_to_pool "$(ulimit -l)" "$(cat pid)"
	attach_to_pool 64 "$(cat pid)"
	kill "$(cat pid)"
}

@test "threads that could not be sampled are counted in the file" {
	(ulimit -n $((40 + 5 * $(nproc --all))) && xperf record --capture=ptrace "$WORKLOADS/process_habits" starts_a_thousand_threads true)
	run -0 xperf report
	[[ $output =~ ([0-9]+)\ threads\ were\ not\ sampled ]]
	between 500 "${BASH_REMATCH[1]}" 1001
}

@test "operands are read in programs with a sanitizer, or with a Zydis of their own" {
	need_cpu_flag fma
	echo 'int ZydisGetVersion(void) { return 0; } int ZydisDecoderInit(void) { __builtin_trap(); }
		int ZydisDecoderDecodeInstruction(void) { __builtin_trap(); }' >zydis.c
	for options in -fsanitize=undefined -fsanitize=address '-Wl,--no-as-needed -lZydis' '-rdynamic zydis.c'; do
		# shellcheck disable=SC2086
		gcc -O2 -D_GNU_SOURCE "$TOP/tests/workloads/ailments.c" $options -lm -o ailments
		xperf record ./ailments denormal_memory
		xperf report | grep -q '^denormal .* denormal_memory '
	done
}

@test "a kernel whose clock stops after one signal gets another path" {
	for options in auto:ptrace agent:timer; do
		XPERF_DOUBLE=no-pmu-5.15 TMPDIR=$PWD run -0 "$BUILD/xperf-double" record --capture=${options%:*} "$LOCKSTEP_REGS" "$WORKLOADS/lockstep" plain 1.2
		[[ ${lines[-1]} == *"path ${options#*:}"* ]]
		check_lockstep
	done
}
