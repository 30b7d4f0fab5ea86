#!/usr/bin/env bats
# What a recording lacks, as each reader shows it.
# shellcheck disable=SC2154
load common
load report

# Writes $1 with a note of gaps for each further argument. It has no end note.
with_gaps() {
	build "
notes = b''.join(note(9, words(*gaps)) for gaps in [$(printf '(%s), ' "${@:2}")])
data = note(1, struct.pack('<I', 1)) + samples(range(1, 9), more=words(2, 0x22, 0x33)) + notes
save(pipe_file(data, [(attr(BASIC | REGS_INTR, intr=3 << 32), [])]), '$1')"
}

COVER="samples cover 62% of the 1.30 s of CPU time that the kernel accounted"

@test "every reader tells of the gaps in the last note" {
	with_gaps perf.data "1, 1, 1, 0, 0" "90, 12, 7, 1300_000_000, 806_000_000"
	for command in script "script --json" report "report --json" "report --folded" \
		"report --pprof out" "report --html out" "regs -n 1" annotate "diff perf.data perf.data"; do
		echo "$command"
		# shellcheck disable=SC2086
		run -0 --separate-stderr xperf $command
		[[ $stderr == *"'perf.data': 90 threads were not sampled"*"12 traps were dropped"* ]]
		[[ $stderr == *"memory operands of 7 samples were not read"*"$COVER"* ]]
	done
	xperf diff perf.data perf.data | grep -x '# B is incomplete: 12 traps were dropped'
	xperf diff --json perf.data perf.data | with_json 'assert r["a"]["gaps"]["dropped_traps"] == 12'
	with_gaps whole.data "0, 0, 0, 0, 0"
	cmp <(some xperf script) <(xperf script -i whole.data)
}

@test "gaps add up over inputs, but for samples of an unknown CPU time" {
	with_gaps a "1, 0, 0, 1000_000_000, 506_000_000"
	with_gaps b "2, 0, 0, 300_000_000, 300_000_000"
	with_gaps c "0, 0, 0, 0, 900_000_000"
	report a b c | grep -x '# Incomplete: 3 threads were not sampled'
	report a b c | grep "^# Incomplete: $COVER"
	report --json a b c | with_json '
assert [i["gaps"]["unsampled_threads"] for i in r["inputs"]] == [1, 2, 0]
assert r["gaps"]["cpu_time"] == 1300_000_000 and len(r["gaps"]["descriptions"]) == 2'
	need_command chromium
	report -q --html page.html a b c
	render page.html 'assert texts(".gap")[0] == "Incomplete: 3 threads were not sampled."'
}

@test "a little missing CPU time is not mentioned" {
	for times in "1000_000_000, 900_000_000" "60_000_000, 10_000_001" "0, 5" "100_000_000, 900_000_000"; do
		with_gaps perf.data "0, 0, 0, $times"
		run -0 report
		[[ $output != *"CPU time"* ]]
	done
	with_gaps perf.data "0, 0, 0, 60_000_000, 10_000_000"
	report | grep 'samples cover 16% of the 0.06 s'
}

# 200 samples at the instruction $1, of which $2 lack its memory operand, whose lanes are $3.
# One sample in the kernel has three times the period of them all.
with_operands() {
	build "
state = words(1000, 2, 0, 0) + item(1, struct.pack('<QI', 3, 0x1f80)) + item(4, bytes.fromhex('00 $1 c3'))
operand = item(5, struct.pack('<b4f', 0, *[$3] * 4))
data = b''.join(sample(n + 1, more=state + operand * (n >= $2)) for n in range(200))
data += record(9, struct.pack('<QIIQQQ', 1 << 63, 7, 7, 300, 600_000, 0), misc=1)
save(pipe_file(note(1, struct.pack('<I', 1)) + data, [(attr(BASIC | PERIOD | REGS_INTR, intr=3 << 32), [])]))"
}

unread_kinds() {
	report -q --json | with_json 'print(*(k for u in r["unjudged"] if "memory" in u["reason"] for k in u["kinds"]))'
}

VADDPS=c5f85800 VANDPS=c5f85400

@test "arithmetic whose memory operand was not read is not passed as healthy" {
	with_operands $VADDPS 200 1
	[ "$(unread_kinds)" = "denormal nan inf" ]
	run -0 report --fail-on nan
	[[ $output == *"could not judge denormal, nan and inf: samples lack the memory operands"* ]]
	with_operands $VADDPS 5 1
	[ -z "$(unread_kinds)" ]
	with_operands $VANDPS 200 1
	[ -z "$(unread_kinds)" ]
}

@test "a finding's share is of the time, not of the samples" {
	with_operands $VADDPS 0 1e-41
	report -q --json perf.data perf.data |
		with_json 'assert [(f["kind"], f["percent"]) for f in r["findings"]] == [("denormal", 25)]'
}
