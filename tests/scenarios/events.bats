# Events on this machine's own kernel.
load common

SPIN=(awk 'BEGIN { for (i = 0; i < 2000000; i++) x += i }')

count() {
	xperf script -F event | grep -c "^ *$1"
}

need_tracefs() {
	need_root
	unshare -m mount -t tracefs nodev /sys/kernel/tracing 2>/dev/null || [ -d /sys/kernel/tracing/events ] ||
		skip "no tracefs"
}

with_tracefs() {
	unshare -m sh -c 'mount -t tracefs nodev /sys/kernel/tracing 2>/dev/null; exec "$@"' - "$@"
}

need_pmu() {
	need_command perf
	perf stat -x, -e instructions true 2>&1 | grep -q '^[0-9]' || skip "no hardware PMU"
}

need_no_pmu() {
	! compgen -G '/sys/bus/event_source/devices/cpu*' >/dev/null || skip "this machine has a PMU"
}

# refuses STATUS OPTIONS...: in one line, before the workload starts, keeping the last recording.
refuses() {
	echo previous >perf.data
	run "-$1" xperf record "${@:2}" -- touch started
	[ "${#lines[@]}" = 1 ]
	[ ! -e started ]
	[ "$(cat perf.data)" = previous ]
}

@test "a software event keeps its period" {
	xperf record -e page-faults -c 100 --no-regs "$WORKLOADS/watched"
	[ "$(count page-faults)" -ge 18 ]
	[ "$(count page-faults)" -le 30 ]
	[ "$(xperf script -F period | sort -u | xargs)" = 100 ]
}

@test "several events each get their own table, in perf too" {
	xperf record -e '{task-clock,faults/period=10/}:u' -e cpu-clock/name=clock/ -- "${SPIN[@]}"
	run -0 xperf report
	[[ $output == *"'task-clock:u'"*"'faults/period=10/u'"*"'clock'"* ]]
	need_command perf
	diff <(perf script -F event | sort | uniq -c) <(xperf script -F event | sort | uniq -c)
}

@test "a breakpoint samples each write, with the vector registers of that moment" {
	for path in agent ptrace; do
		xperf record --capture=$path -e mem:0x200000000/8:w:u --intr-regs=XMM7 "$WORKLOADS/watched"
		diff <(xperf script -F iregs --lanes=u64 | grep -o 'XMM7.*]') <(seq -f 'XMM7:u64[%g,0]' 100)
		[ "$(xperf script -F addr,ip,sym | grep -c " 200000000 .* write_watched")" = 100 ]
	done
}

@test "four breakpoints fit, and one on a kernel address opens" {
	need_root
	for path in agent ptrace; do
		run -0 xperf record --capture=$path -e mem:0x200000008/8:w,mem:0x200000010/8:w,mem:0x200000018/8:w,mem:0x200000000/8:w "$WORKLOADS/watched"
		[[ $output == *"not sampled in the kernel"*" 100 with vectors"* ]]
	done
	jiffies=$(awk '$3 == "jiffies" { print $1 }' /proc/kallsyms)
	[[ $jiffies == ffff* ]] || skip "the kernel does not tell where jiffies is"
	run -0 xperf record -e "cpu-clock,mem:0x$jiffies/8:w" "${SPIN[@]}"
	[[ $output =~ \ [1-9][0-9]*\ with\ vectors ]]
}

@test "record tells when few samples of an event match a vector state" {
	need_root
	run -0 xperf record -e cs/period=1/,cpu-clock --intr-regs=XMM0 sleep 0.01
	[[ $output == *"only 0 of "*" samples of events other than a clock matched"* ]]
	run -0 xperf record -e page-faults:u -c 1 --no-regs "$WORKLOADS/watched"
	[ "${#lines[@]}" = 1 ]
}

@test "tracepoints print as in perf, and their formats travel in the file" {
	need_tracefs
	run -0 with_tracefs "$XPERF" record -e 'sched:sched_process_e*,SCHED:sched_switch' \
		-e syscalls:sys_enter_clock_nanosleep sleep 0.01
	[[ $output == *"without vector registers"* ]]
	xperf script -F event,trace >ours
	grep -E 'sched:sched_process_exec: filename=\S*/sleep pid=' ours
	grep -E 'sched:sched_switch: prev_comm=sleep .* ==> next_comm=' ours
	xperf script --json | grep -q '"trace":"filename='
	need_command perf
	diff <(with_tracefs perf script -F event,trace) ours
	diff <(with_tracefs perf script) <(xperf script)
}

@test "the largest stack dump leaves room for a long tracepoint record and registers" {
	need_tracefs
	local path
	path=$(printf '/.%.0s' {1..1900})/bin/true
	with_tracefs "$XPERF" record -q -e sched:sched_process_exec -I --call-graph dwarf,65528 "$path"
	[[ $(xperf script -q -F trace,iregs) == *"filename=$path "*" IP:0x"* ]]
}

@test "perf's own tracepoint recordings read alike, from a file and a pipe" {
	need_tracefs
	need_command perf
	with_tracefs perf record -q -e 'sched:sched_process_exec,kmem:kmalloc' -o file.data true
	# In a pipe, perf does not name kernel functions.
	with_tracefs perf record -q -e 'sched:sched_process_e*' -o - true >pipe.data
	for file in file.data pipe.data; do
		xperf script -i $file -F event,trace >ours
		grep -q filename= ours
		diff <(with_tracefs perf script -i $file -F event,trace) ours
	done
}

@test "root needs no mounted tracefs, and leaves none behind" {
	need_tracefs
	# shellcheck disable=SC2016
	unshare -m sh -c 'umount -a -l -t tracefs; "$1" record -e sched:sched_process_exec true &&
		! grep tracefs /proc/self/mounts' - "$XPERF"
	[ "$(count sched:sched_process_exec)" = 1 ]
}

@test "a tracepoint beside a clock leaves the clock its registers" {
	need_tracefs
	run -0 xperf record -e sched:sched_process_exec,cpu-clock -- "${SPIN[@]}"
	[[ $output == *"no vector registers for 'sched:sched_process_exec'"* ]]
	xperf script | grep -q 'cpu-clock.*[XYZ]MM15:0x'
	refuses 1 -e sched:sched_process_exec --intr-regs=xmm1
	[[ $output == *"'xmm1'"*"is a tracepoint"*"cpu-clock"* ]]
	refuses 2 -e sched:sched_swich
	[[ $output == *"did you mean 'sched:sched_switch'"* ]]
}

@test "-a and -C sample whole CPUs" {
	need_root
	cpu=$(first_allowed_cpu)
	xperf record -C "$cpu" --intr-regs=AX,IP -- taskset -c "$cpu" "${SPIN[@]}"
	[ "$(xperf script -F cpu | sort -u | xargs)" = "$(printf '[%03d]' "$cpu")" ]
	xperf script -F comm,iregs | grep -q 'awk .*AX:0x.*IP:0x'
	xperf record -a --no-regs -- "${SPIN[@]}"
	xperf script -F comm | grep -q awk
}

@test "without a PMU, -a has no vector registers" {
	need_root
	need_no_pmu
	refuses 1 -a --intr-regs=xmm0-3
	[[ $output == *"'xmm0-3'"*"-a and -C need the kernel path"*"no hardware PMU"*"-p PID"* ]]
	run -0 xperf record -a true
	[[ ${lines[0]} == *"recording without vector registers"* ]]
}

@test "without a PMU, cycles becomes cpu-clock and other hardware events are refused" {
	need_no_pmu
	run -0 xperf record -e cycles:u true
	[[ ${lines[0]} == *"'cycles:u'; sampling cpu-clock:u instead" ]]
	for event in instructions cycles:pp r01c7; do
		refuses 1 -e $event
		[[ $output == *"'$event"*"no hardware PMU"*"-e cpu-clock"* ]]
	done
}

@test "hardware events, where there are any" {
	need_pmu
	xperf record -e instructions:u,cycles:uP --intr-regs=AX,IP -- "${SPIN[@]}"
	[ "$(count '.*instructions')" -gt 0 ]
	[ "$(count '.*cycles')" -gt 0 ]
	diff <(perf script -F tid,time,ip | sort) <(xperf script -F tid,time,ip | sort)
	xperf record --intr-regs=XMM0 -- "${SPIN[@]}"
	xperf script -F iregs | grep -q XMM0:0x
}

@test "bad registers and events are refused, with what would work" {
	refuses 2 --intr-regs=YMM9-3
	[[ $output == *"'YMM9-3'"*"YMM3-9"* ]]
	refuses 2 --user-regs=AX,QMM1
	[[ $output == *"'QMM1'"*"YMM0-31"* ]]
	refuses 1 --intr-regs=ds
	[[ $output == *"'ds'"*"choose from AX,"* ]]
	refuses 2 -e cpu-clok
	[[ $output == *"'cpu-clok'"*"'cpu-clock'"* ]]
	refuses 1 -e mem:0x1001/8:w
	[[ $output == *"'mem:0x1001/8:w"*"aligned"* ]]
	refuses 2 -F 99 -c 1000
	refuses 2 --no-regs -IAX
	need_cpu_flag avx
	refuses 1 --capture=kernel -e cpu-clock --intr-regs=ymm0-15
	[[ $output == *"'ymm0-15'"*"software events"*"--capture=auto, agent or ptrace"* ]]
}

@test "a register that this CPU lacks is refused" {
	! grep -qw avx512f /proc/cpuinfo || skip "this CPU has AVX-512"
	for option in --capture={auto,kernel,agent,ptrace}; do
		refuses 1 "$option" --intr-regs=XMM0,ymm16
		[[ $output == *"'ymm16': this CPU lacks AVX-512; choose from "*"XMM0-15"* ]]
	done
}

@test "an ordinary user gets :u, and is told what :k and -a need" {
	need_root
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "perf_event_paranoid is not 2"
	# Through descriptors, as this user may be barred from the directories.
	xperf_as_nobody() {
		as_nobody /proc/self/fd/7 "$@" 7<"$XPERF"
	}
	xperf_as_nobody record -o - -- "${SPIN[@]}" >perf.data
	[ "$(xperf script -F event | sort -u | xargs)" = cpu-clock:u: ]
	run -1 xperf_as_nobody record -o /dev/null -e cpu-clock:k true
	[[ $output == *"'cpu-clock:k'"*"kernel.perf_event_paranoid=1"* ]]
	run -1 xperf_as_nobody record -o /dev/null -a true
	[[ $output == *"-a or -C"*"kernel.perf_event_paranoid=0"* ]]
	run -1 xperf_as_nobody record -o /dev/null -a --intr-regs=mxcsr true
	[[ $output == *"'mxcsr': -a and -C need the kernel path"* ]]
}

@test "files that perf wrote with either interface read, also bare ones" {
	build_recording '
legacy = attr(BASIC | REGS_INTR, intr=0xC00000001)
save(plain_file(sample(1, more=words(2, 0x11, 0xA, 0xB)), [(legacy, ())]), "legacy.data")
tail = struct.pack("<4H2I2Q", 1, 1, 4, 0, 0xFF, 0, 0xFFFF, 0)
simd = attr(BASIC | REGS_INTR, 176, intr=0x10100000001, tail=tail)
block = words(6, 0x11, 0x24, 0x55, 2, 2, 1, 1, 0xA, 0xB, 0xC, 0xD, 0xFF)
save(plain_file(sample(1, more=block), [(simd, ())]), "simd.data")'
	[ "$(xperf script -i legacy.data -F iregs | xargs)" = \
		"ABI:2 AX:0x11 XMM1:0x000000000000000b000000000000000a" ]
	[ "$(xperf script -i simd.data -F iregs --lanes=u64 | xargs)" = \
		"ABI:6 AX:0x11 R24:0x24 SSP:0x55 XMM0:u64[10,11] XMM1:u64[12,13] OPMASK0:0xff" ]
}
