# Every lane of ZMM0-31 and every opmask is true, on each path.
load common
load recording

NAMED=--intr-regs=R12,ZMM0-31,OPMASK0-7

setup() {
	need_cpu_flag avx512f
	cd "$BATS_TEST_TMPDIR" || return
	width=zmm
	grep -qw avx512bw /proc/cpuinfo || width=zmm_k16
}

# Timers run by the scheduler's tick, which may be as slow as 100 Hz, so this asks for few samples.
check_timers() {
	for regs in "$NAMED" ''; do
		run -0 "$WORKLOADS/refuse" perf_event_open "$XPERF" record ${regs:+"$regs"} "$WORKLOADS/$1" blocked 1 "$width"
		[[ $output == *" path timer at "* ]]
		xperf script -F ip,sym,iregs | "$BATS_TEST_DIRNAME/check-lockstep" 40
	done
}

check_path() {
	for regs in "$NAMED" ''; do
		for mode in plain blocked fork exec altstack; do
			echo "$mode, ${regs:-bare}"
			run -0 xperf record --capture="$1" -F 2000 ${regs:+"$regs"} "$WORKLOADS/$2" $mode 0.25 "$width"
			[[ $output == *" path $1, "* ]]
			check_lockstep
		done
	done
}

@test "AVX-512: the agent" {
	check_path agent lockstep
}

@test "AVX-512: ptrace" {
	check_path ptrace lockstep-static
}

@test "AVX-512: timers with the agent" {
	check_timers lockstep
}

@test "AVX-512: timers with ptrace" {
	check_timers lockstep-static
}

@test "AVX-512: -p" {
	for regs in "$NAMED" ''; do
		"$WORKLOADS/lockstep" blocked 1 "$width" &
		xperf record --capture=ptrace -F 2000 ${regs:+"$regs"} -p $!
		wait $!
		check_lockstep
	done
}
