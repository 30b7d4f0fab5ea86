#!/bin/sh
# Uses the xperf in PATH as an ordinary user would, on the programs in /workloads. Prints the
# samples of lockstep, for check-lockstep.
#
# usage: use.sh PATH SECONDS     the capture path that is expected, and the length of a recording
set -eux

expected=$1 seconds=$2
PATH=$PATH:/workloads
[ "$(id -u)" != 0 ]
cd "$(mktemp -d)"
# Under QEMU, the kernel's symbols would take longer to read than all the rest.
: >no-symbols

# usage: lanes PATH COMMAND...
lanes() {
	path=$1
	shift
	"$@" --intr-regs=R12,YMM0-15 lockstep blocked "$seconds" 2>log || { cat log >&2 && false; }
	cat log >&2
	grep -q " [1-9][0-9]* with vectors.* path $path" log
	xperf script --no-pager --kallsyms no-symbols -F ip,sym,iregs
}

# Without this shell's own words about a program that a signal ends.
output_to() {
	sh -c 'exec "$@" >"$0" 2>&1' "$@"
}

same_under_record() {
	alone=0 recorded=0
	output_to alone.out "$@" || alone=$?
	output_to recorded.out xperf record -q -- "$@" || recorded=$?
	cmp alone.out recorded.out
	[ $alone = $recorded ]
}

lanes "$expected" xperf record
xperf report --kallsyms no-symbols --stdio >profile
grep -q lockstep_loop profile
xperf regs --kallsyms no-symbols --sym lockstep_loop -n 1 >registers
grep -q YMM registers
lanes ptrace xperf record --capture=ptrace
lanes timer refuse perf_event_open xperf record
lanes "$expected" refuse newer xperf record

# This finding takes the decoder, which the agent must bring with it.
xperf record --capture=agent ailments denormal_memory >/dev/null
xperf report --kallsyms no-symbols --stdio >profile
grep -q '^denormal .* denormal_memory ' profile

same_under_record env
echo true >script
chmod +x script
xperf record --capture=agent versioned_calls ./script

[ "$expected" = agent ] || exit 0
for program in signal_habits process_habits family_habits; do
	habits=$($program | grep .)
	for habit in $habits; do
		same_under_record $program "$habit" env echo ran
	done
done
