# Every lane is true, on each path and for each kind of target.
load common
load recording

all_modes() {
	for mode in plain:1 threads:8 blocked:2 churn:100 fork:2 exec:1 altstack:1; do
		run -0 xperf record --capture="$1" -F 2000 "$LOCKSTEP_REGS" "$WORKLOADS/lockstep" "${mode%:*}" 0.4
		[[ $output == *", 0 lost, path $1, "* ]]
		check_lockstep
		xperf script -F tid,ip,sym | grep lockstep_loop >loop
		between 600 "$(wc -l <loop)" 900
		# Of a hundred threads that live for 4 ms, the host may stall one throughout.
		threads=${mode#*:}
		between $((threads - threads / 30)) "$(awk '{ print $1 }' loop | sort -u | wc -l)" "$threads"
	done
}

@test "ptrace: lockstep in all modes, with every thread and about rate times CPU time" {
	all_modes ptrace
}

@test "agent: lockstep in all modes, with every thread and about rate times CPU time" {
	all_modes agent
}

@test "each process gets its own path" {
	run -0 xperf record "$LOCKSTEP_REGS" "$WORKLOADS/lockstep-static" threads 0.2
	[[ $output == *"path ptrace,"* ]]
	check_lockstep
	run -0 xperf record "$LOCKSTEP_REGS" sh -c '"$0"-static plain 0.2; "$0" plain 0.2' "$WORKLOADS/lockstep"
	[[ $output == *"path agent+ptrace,"* ]]
	check_lockstep
}

@test "a traced program's dynamic child gets the agent" {
	run -0 xperf record -F 100 "$LOCKSTEP_REGS" "$WORKLOADS/process_habits-static" spawns sh -c 'grep -c xperf-agent /proc/$$/maps; env'
	[ "${lines[1]}" -gt 0 ]
	[[ $output != *XPERF_AGENT* ]]
}

@test "children get registers however they are started" {
	for habit in $(some "$WORKLOADS/process_habits"); do
		for program in lockstep lockstep-static; do
			echo "$habit $program"
			xperf record -F 4000 "$LOCKSTEP_REGS" "$WORKLOADS/process_habits" "$habit" "$WORKLOADS/$program" plain 0.08
			check_lockstep
		done
	done
}

@test "an unprivileged user gets registers" {
	enter_public_directory "$WORKLOADS/lockstep"
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "perf_event_paranoid is above 2"
	for path in agent ptrace; do
		as_nobody ./xperf record --capture=$path "$LOCKSTEP_REGS" ./lockstep blocked 0.2
		check_lockstep
		for options in -g --call-graph=dwarf '-g -e cpu-clock:u'; do
			# shellcheck disable=SC2086
			as_nobody ./xperf record --capture=$path "$LOCKSTEP_REGS" $options ./lockstep plain 0.15
			check_lockstep -G
		done
	done
}

@test "kernel time is the program's, not xperf's" {
	need_root
	for path in agent ptrace; do
		xperf record --capture=$path -F 4000 "$WORKLOADS/lockstep" plain 0.3
		has_samples 600
		# How long the start takes depends on what is in memory.
		between 0 "$(xperf script -F ip,sym | sed '0,/lockstep_run/d' | grep -c ffffffff)" 120
		xperf record --capture=$path -F 4000 dd if=/dev/zero of=/dev/null bs=1M count=3000
		has_samples 20
		between $(($(total samples) * 8 / 10)) "$(xperf script -F ip | grep -c ffffffff)" 100000
	done
}

@test "-p records until the trailing command ends, and the target runs on" {
	"$WORKLOADS/lockstep" blocked 60 &
	target=$!
	xperf record -F 2000 "$LOCKSTEP_REGS" -p $target -- sleep 0.4
	run ! is_traced $target
	run ! is_stopped $target
	kill -9 $target
	check_lockstep
}

@test "-p records until the target ends" {
	"$WORKLOADS/lockstep" churn 1 &
	xperf record "$LOCKSTEP_REGS" -p $!
	wait $!
	check_lockstep
}

@test "-t records that thread alone, until SIGINT" {
	"$WORKLOADS/lockstep" threads 60 &
	target=$!
	wait_until grep -q 'Threads:.9' /proc/$target/status
	tid=$(find /proc/$target/task -mindepth 1 -maxdepth 1 -printf '%f\n' | tail -n 1)
	"$XPERF" record -F 4000 "$LOCKSTEP_REGS" -t "$tid" &
	wait_until has_samples 150
	kill -INT $!
	wait $!
	kill $target
	check_lockstep
	[ "$(xperf script -F tid | sort -u | xargs)" = "$tid" ]
}

@test "a stopped process is still stopped after a detach" {
	"$WORKLOADS/lockstep" plain 60 &
	kill -STOP $!
	wait_until is_stopped $!
	xperf record -p $! -- sleep 0.1
	wait_until is_stopped $!
	kill -9 $!
}

@test "each block shows what was named" {
	xperf record --intr-regs=ymm0,MXCSR --user-regs=xmm1,rax "$WORKLOADS/lockstep" plain 0.1
	xperf script -F ip,sym,iregs,uregs | grep lockstep_loop | head -n 20 >loop
	grep -E 'YMM0:0x[0-9a-f]{64} +MXCSR:0x1f[8a]0 .* AX:0x[0-9a-f]+ +XMM1:0x0101[0-9a-f]{12}0100[0-9a-f]{12} $' loop
	run -1 grep -E 'YMM1|XMM0|R12' loop
}

@test "samples keep the general registers that were not named" {
	for path in agent ptrace; do
		xperf record --capture=$path --intr-regs=YMM0 "$WORKLOADS/lockstep" plain 0.05
		xperf regs -n 1 --regs SP | grep -q 'SP 0x'
		run -1 grep SP: <(some xperf script)
	done
}

@test "--no-regs records a plain profile" {
	run -0 xperf record --no-regs "$WORKLOADS/lockstep" plain 0.1
	[[ $output =~ ^xperf:\ [0-9]+\ samples,\ 0\ with\ vectors,\ 0\ lost,\ path\ plain,\ [0-9.]+\ MB\ in\ perf.data$ ]]
}

@test "call graphs come with registers on each path, and hold no frame of the agent's" {
	for path in agent ptrace; do
		xperf record --capture=$path --call-graph dwarf "$WORKLOADS/lockstep" threads 0.2
		xperf report --folded | grep lockstep_loop >stacks
		grep -q 'start_thread;spin;lockstep_loop' stacks
		run -1 grep agent stacks
		between 150 "$(total vector_samples)" 250
	done
}

@test "where perf events are refused, timers give exact registers and the rate is told" {
	for program in lockstep lockstep-static; do
		run -0 "$WORKLOADS/refuse" perf_event_open "$XPERF" record "$LOCKSTEP_REGS" sh -c '"$0" churn 1.2; :' "$WORKLOADS/$program"
		[[ ${lines[0]} == *perf_event_open* && ${lines[-1]} =~ path\ timer\ at\ [0-9]+\ Hz ]]
		check_lockstep
	done
}

@test "where perf events are refused, --capture=ptrace still keeps the agent out" {
	tracer='$1 == "TracerPid:" { print $2 }'
	[ "$("$WORKLOADS/refuse" perf_event_open "$XPERF" record -q --capture=ptrace awk "$tracer" /proc/self/status)" -gt 0 ]
	[ "$("$WORKLOADS/refuse" perf_event_open "$XPERF" record -q awk "$tracer" /proc/self/status)" = 0 ]
}

@test "where perf events are refused, call graphs and attaching work" {
	"$WORKLOADS/refuse" perf_event_open "$XPERF" record --call-graph dwarf "$WORKLOADS/lockstep" plain 0.2
	xperf report --folded | grep -q 'main;spin;lockstep_loop'
	"$WORKLOADS/lockstep" plain 1 &
	"$WORKLOADS/refuse" perf_event_open "$XPERF" record "$LOCKSTEP_REGS" -p $!
	check_lockstep
}

@test "where ptrace is refused, a static program gets a plain profile unless registers were named" {
	# In a sanitized xperf, the leak check needs ptrace too.
	local -x ASAN_OPTIONS=detect_leaks=0

	run -0 "$WORKLOADS/refuse" ptrace "$XPERF" record "$WORKLOADS/lockstep-static" plain 0.1
	[[ ${lines[0]} == *"no vector registers for 'lockstep-static'"* && ${lines[1]} == *" 0 with vectors"* ]]
	has_samples 80
	cp perf.data previous
	run -1 "$WORKLOADS/refuse" ptrace "$XPERF" record -Iymm "$WORKLOADS/lockstep-static" plain 0.1
	[[ $output == *"Operation not permitted"*ptrace_scope* ]]
	cmp perf.data previous
}

@test "each user-mode sample of real programs has its registers" {
	need_command xz
	head -c 3000000 "$(command -v bash)" "$XPERF" >input
	for path in agent ptrace; do
		xperf record --capture=$path --intr-regs=YMM0-15 xz -T2 --block-size=500k -kf input
		xz -dc input.xz | cmp - input
		xperf script -F ip,iregs | grep -v '^ *ffffffff' >user
		[ "$(wc -l <user)" -ge 100 ]
		between $(($(wc -l <user) * 95 / 100)) "$(grep -c YMM15 user)" 100000
	done
}
