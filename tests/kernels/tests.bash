# The tests that run in a guest, each in a root shell of its own, with KERNEL, WHO, PARANOID and
# SCOPE set. A test is a function, and fails where a command does. plan.bash says when each runs.
set -eE -o pipefail
trap 'echo "failed at tests.bash:$LINENO, from ${BASH_LINENO[*]}: $BASH_COMMAND" >&2' ERR

AS=()
[ "$WHO" = root ] || AS=(setpriv --reuid=1000 --regid=1000 --clear-groups)

# What this setting allows.

has_events() {
	[ "$WHO" = root ] || [ "$PARANOID" -le 2 ]
}

may_trace() {
	[ "$SCOPE" -le 1 ] || [ "$WHO:$SCOPE" = root:2 ]
}

may_attach() {
	may_trace && { [ "$WHO" = root ] || [ "$SCOPE" = 0 ]; }
}

paths() {
	echo auto
	! may_trace || echo ptrace
}

# Steps and checks.

# Leaves the program's output in `out`, and xperf's in `log`.
record() {
	local status=0

	echo "record $*"
	rm -f perf.data
	"${AS[@]}" ./xperf record "$@" >out 2>log || status=$?
	cat log
	return $status
}

fails() {
	! "$@"
}

says() {
	grep -qE -- "$1" log
}

# The kernel's symbols would take longer to read than all the rest.
samples() {
	: >no-symbols
	xperf script -q --kallsyms no-symbols -F "$1"
}

# usage: true_lanes [THREADS]
# No lane may be wrong. The counts allow for timers, which run by a tick of 250 Hz.
true_lanes() {
	samples tid,ip,sym,iregs >lines
	sed 's/^ *[0-9]* *//' lines | check-lockstep 8 80
	[ "$(awk '/lockstep_loop.*YMM15/ { print $1 }' lines | sort -u | wc -l)" -ge "${1:-1}" ]
}

has_samples() {
	[ "$(samples ip,sym | grep -c "$1")" -ge 8 ]
}

# usage: start_target [setpriv ...]
start_target() {
	"$@" lockstep blocked 1000 &
	target=$!
	until grep -q 'Threads:.3' /proc/$target/status; do
		sleep 0.01
	done
}

# usage: same_under_record PATH COMMAND...
same_under_record() {
	local alone=0 recorded=0

	echo "$*"
	"${AS[@]}" "${@:2}" >alone.out 2>&1 || alone=$?
	"${AS[@]}" ./xperf record -q --capture="$1" -F 4000 -- "${@:2}" >recorded.out 2>&1 || recorded=$?
	diff alone.out recorded.out
	[ $alone = $recorded ]
	((alone != 126 && alone != 127))
}

# Runs, as root, the commands that the last message quotes and that start with $1.
follow() {
	local commands

	commands=$(grep -o "'$1 [^']*'" log | tr -d "'")
	sh -exc "$commands"
}

# Lanes.

lanes() {
	for path in $(paths); do
		for mode in blocked:2 fork:2 exec:1 altstack:1; do
			record --capture="$path" --intr-regs=R12,YMM0-15 lockstep ${mode%:*} 0.1
			true_lanes ${mode#*:}
		done
	done
	if may_attach; then
		start_target "${AS[@]}"
		record -p $target -- sleep 0.2
		true_lanes 2
	fi
}

auto_path() {
	record lockstep plain 0.1
	true_lanes
	if ! has_events; then
		says 'path timer'
	elif [ "$KERNEL" = 5.10 ]; then # which has no sigtrap events
		if may_trace; then says 'path ptrace,'; else says timer; fi
	elif may_trace; then
		says 'path agent,'
	fi
}

# Harm.

unharmed_waits() {
	for path in $(paths); do
		same_under_record "$path" undisturbed 50
		grep -q '^interrupted=0 short_reads=0 mode_changes=0' recorded.out
		[ "$(samples iregs | grep -c YMM15)" -ge 8 ]
	done
}

unharmed_calls() {
	for path in $(paths); do
		same_under_record "$path" waits faults 200
	done
}

unharmed_families() {
	habits=$(family_habits | grep .)
	for habit in $habits; do
		# Only a process itself can stop its timers, and a traced one has no second tracer.
		if [[ $habit == *traced* ]]; then
			record true
			says 'path agent,' || continue
		fi
		same_under_record auto family_habits "$habit"
	done
}

unharmed_signals() {
	habits=$(signal_habits | grep .)
	for habit in $habits; do
		for path in $(paths); do
			same_under_record "$path" signal_habits "$habit"
		done
	done
}

unharmed_processes() {
	habits=$(process_habits | grep .)
	for habit in $habits; do
		for path in $(paths); do
			same_under_record "$path" process_habits "$habit" env echo ran
		done
	done
}

# Yama and capabilities.

# usage: each_way_to_start SUFFIX PROGRAM
each_way_to_start() {
	for habit in spawns vforks forks_by_system_call calls_system calls_popen; do
		record "process_habits$1" $habit "$2" fork 0.1
		true_lanes 2
	done
	record "yama_habits$1" leaves_an_orphan "$2" fork 0.1
	true_lanes 2
}

descendants() {
	each_way_to_start '' lockstep
	if may_trace; then
		each_way_to_start '' lockstep-static
	fi
}

descendants_of_static() {
	each_way_to_start -static lockstep
	each_way_to_start -static lockstep-static
}

# Only a changed environment could bring the agent past it, and that would harm other children.
child_of_untraced() {
	record process_habits-static spawns lockstep threads 0.4
	says "'lockstep'.*ptrace_scope"
	has_samples lockstep_loop
	[ "$(samples tid,ip,sym | awk '/lockstep_loop/ { print $1 }' | sort -u | wc -l)" = 8 ]
}

own_ptracer() {
	for program in yama_habits yama_habits-static; do
		same_under_record auto $program names_its_own_tracer lockstep plain 0.05
		grep -q 'the one named: allowed' recorded.out
		true_lanes 2
	done
}

static_untraced() {
	for starter in '' 'process_habits spawns'; do
		# shellcheck disable=SC2086
		record $starter lockstep-static plain 0.1 || fails has_events
		says "lockstep-static'.*ptrace_scope"
		fails says paranoid
		if has_events; then
			has_samples lockstep_loop
		elif says --no-regs; then
			record --no-regs lockstep-static plain 0.1
			has_samples lockstep_loop
		fi
	done
}

# Whether `xperf list` offers YMM registers on a path.
offers() {
	sed -n "/^$1:/,\$p" offered | awk '/YMM/ && !seen++ { yes = $2 == "yes" } END { exit !yes }'
}

list_agrees() {
	"${AS[@]}" ./xperf list regs | sed -n '/^agent:/,$p' >offered
	grep -E '^[^ ]|YMM' offered

	offers agent
	record --capture=agent lockstep plain 0.1
	true_lanes
	if grep -qE '^(agent:|Without).*timers' offered; then says timer; else fails says timer; fi

	record lockstep-static plain 0.1 || true
	if offers ptrace; then true_lanes; else fails says ' [1-9][0-9]* with vectors'; fi

	start_target "${AS[@]}"
	record -p $target -- sleep 0.2 || true
	if offers ptrace && grep -q '^ptrace:.*running already' offered; then
		true_lanes
	else
		fails says ' [1-9][0-9]* with vectors'
	fi
}

with_cap_perfmon() {
	setcap cap_perfmon=ep xperf
	record lockstep fork 0.1
	true_lanes 2
	[ "$KERNEL" = 5.10 ] || says 'path agent,'
	record process_habits spawns lockstep fork 0.1
	true_lanes 2
	fails says 'preload'

	# The dynamic linker takes this variable away from a program with capabilities.
	LD_LIBRARY_PATH=/tmp/test same_under_record auto \
		sh -c 'echo "$LD_LIBRARY_PATH"; grep -E "^Cap(Inh|Prm|Eff|Amb)" /proc/$$/status'
}

# Advice, tested by following it.

advice_on_paranoid() {
	for options in '-e cpu-clock:k' '-e cpu-clock:u,task-clock:k' '-e page-faults' '-a' '-C 0'; do
		# shellcheck disable=SC2086
		set -- --no-regs $options -- dd if=/dev/zero of=/dev/null bs=4M count=20
		sysctl -qw kernel.perf_event_paranoid="$PARANOID"
		cp /bin/xperf new && mv new xperf
		record "$@" && continue
		mv log refusal

		if grep -q 'without -e' refusal; then
			record lockstep plain 0.1
			true_lanes
		fi
		setcap cap_perfmon=ep xperf
		if grep -q CAP_PERFMON refusal; then record "$@"; else fails record "$@"; fi
		setcap -r xperf

		grep -q 'as root' refusal
		./xperf record -o root.data "$@"

		mv refusal log
		follow sysctl
		record "$@"
		says ' [1-9][0-9]* samples'
	done
}

# Root without capabilities, under a seccomp filter.
advice_in_container() {
	local capability

	AS=(setpriv --bounding-set=-all refuse perf_event_open)
	fails record -a true
	says 'allow perf_event_open'
	capability=$(grep -o 'CAP_[A-Z_]*' log)
	AS=(setpriv "--bounding-set=-all,+${capability#CAP_}")
	record -a true
}

advice_on_tracepoints() {
	set -- -e sched:sched_switch sleep 0.01
	fails record "$@"
	follow mount
	trap 'umount /sys/kernel/tracing' EXIT
	fails record "$@"
	follow sysctl
	record "$@"
	says ' [1-9][0-9]* samples'
}

advice_on_kernel_symbols() {
	./xperf record --no-regs -e cpu-clock:k dd if=/dev/zero of=/dev/null bs=4M count=50
	chown 1000 perf.data
	"${AS[@]}" ./xperf report 2>log >out
	cat log
	follow sysctl
	"${AS[@]}" ./xperf report >out
	grep -E '\[k\] .*(zero|clear_user|rep_stos)' out
}

advice_on_attaching() {
	start_target "${AS[@]}"
	set -- -p $target -- sleep 0.2
	fails record --intr-regs=R12,YMM0-15 "$@"
	says 'ptrace_scope.*--no-regs'
	cp log refusal
	record --no-regs "$@"
	has_samples lockstep_loop
	if [ "$SCOPE" != 3 ]; then
		setcap cap_sys_ptrace=ep xperf
		record "$@"
		true_lanes 2
		setcap -r xperf

		mv refusal log
		follow sysctl
		record "$@"
		true_lanes 2
	fi
}

# No level of perf_event_paranoid opens another user's process.
advice_on_others_process() {
	start_target
	fails record --no-regs -p $target -- sleep 0.1
	if says paranoid; then
		sysctl -w kernel.perf_event_paranoid=-1
		record --no-regs -p $target -- sleep 0.1
	fi
}

advice_on_auto() {
	record --capture=agent sh -c 'lockstep-static plain 0.1'
	if may_trace || says 'auto would trace'; then
		record --capture=auto sh -c 'lockstep-static plain 0.1'
		true_lanes
	fi
}

advice_on_limits() {
	set -- --capture=ptrace lockstep threads 0.4
	(ulimit -n 24 && record "$@") || true
	says 'ulimit -n'
	(ulimit -n 256 && record "$@")
	true_lanes 8

	sysctl -w kernel.perf_event_mlock_kb=0
	(ulimit -l 0 && record "$@") || true
	says "ulimit -l.*perf_event_mlock_kb"
	(ulimit -l 8192 && record "$@")
	true_lanes 8
	sysctl -w kernel.perf_event_mlock_kb=4096
	(ulimit -l 0 && record "$@")
	true_lanes 8
}
