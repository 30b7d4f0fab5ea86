#!/usr/bin/env bats
# Which NaNs, infinities and denormals matter; flags, traps and modes.

load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_cpu_flag avx2
	need_cpu_flag f16c
	ODD=$WORKLOADS/odd_values
}

# Prints the Python expression $2 for each f about values in the report's array $1, sorted.
listed() {
	xperf report --json 2>/dev/null | heed python3 -c '
import json, sys
found = [f for f in json.load(sys.stdin)[sys.argv[1]]
         if f["kind"] in ("denormal", "nan", "inf") or f["kind"].startswith("fp-")]
print(*sorted(str(eval(sys.argv[2])) for f in found), sep="; ")' "$1" "$2"
}

is() {
	[ "$1" = "$2" ] || ! printf 'got:      %s\nexpected: %s\n' "$1" "$2"
}

prose() {
	xperf report "$@" 2>&1 | tr -s ' \n' ' '
}

WHERE='f["sym"] + " " + f["kind"]'

@test "a rare value that is made and kept is a finding at its origin, and explains its flag" {
	xperf record -q -F 8000 "$ODD" rare_division rare_half silent_root
	is "$(listed findings '(f["sym"], f["kind"], f["evidence"]["instruction"].split()[0],
		f["evidence"]["faulting_lanes"], "origin" in f["description"])')" \
		"('rare_division', 'inf', 'vdivps', [3], True); ('rare_half', 'inf', 'vcvtps2ph', [5], True); ('silent_root', 'nan', 'vrsqrtps', [1], True)"
	is "$(listed notes "$WHERE")" ""
	[[ $(prose) == *"f32 1 [-1] 1 "* ]]
}

@test "an intermediate is no finding, and its flag is a note that says when and how to trap it" {
	xperf record -q -F 4000 "$ODD" masked_scores guarded_division inverted_twice
	is "$(listed findings "$WHERE")" ""
	is "$(listed notes 'f["kind"]')" fp-flag
	[[ $(prose) =~ divzero\ was\ first\ raised\ between\ [0-9.]+\ s\ and.*--trap=divzero ]]
	is "$(prose --threads 1)" "$(prose --threads 4)"
	[[ $(xperf regs --sym masked_scores --where inf -n 1) == *-inf* ]]
}

@test "an infinity that is only passed on is a note" {
	xperf record -q "$ODD" distances
	is "$(listed findings "$WHERE")" ""
	is "$(listed notes "$WHERE")" "distances inf"
}

@test "a clear flag proves nothing of an instruction that raises none" {
	need_cpu_flag avx512f
	xperf record -q "$ODD" silent_overflow
	is "$(listed findings "$WHERE")" "silent_overflow inf"
}

@test "a maximum that passes over a NaN is no finding" {
	xperf record -q "$ODD" skipped_nans
	is "$(listed findings "$WHERE")" ""
}

@test "traps are merged by function, and a noisy caller hides no other" {
	run -0 xperf record --trap "$ODD" ieeeck_ noisy_caller rare_caller silent_root
	[[ $output =~ [0-9]+\ traps\ were\ dropped ]]
	is "$(listed findings "$WHERE")" "shared_division fp-trap; silent_root nan"
	is "$(listed notes "$WHERE")" "ieeeck_ fp-trap"
	report=$(prose)
	[[ $report == *"invalid in lane 3. Called from noisy_caller (odd_values) < main"* ]]
	[[ $report == *"Later from rare_caller (odd_values)"*"distort"*"f32 2 2 2 [0] 2 "* ]]
}

@test "a recording with traps is not told to trap" {
	xperf record -q --trap "$WORKLOADS/ailments" nan_spreading
	is "$(listed findings '(f["kind"], "--trap" in f["remedy"])')" "('fp-trap', False); ('nan', False)"
}

@test "denormals count in x87 code, and not where the mode is ignored" {
	xperf record -q "$ODD" x87_float x87_long x87_healthy tiny_estimate
	is "$(listed findings '(f["sym"], f["kind"], "x87" in f["description"])')" \
		"('x87_float', 'denormal', True); ('x87_long', 'denormal', True)"
	[[ $(prose) == *"where xperf looks only for denormals"* ]]
}

@test "denormals count in a 32-bit program" {
	gcc -m32 -O2 -mavx -pthread -o odd32 "$TOP/tests/workloads/odd_values.c" && ./odd32 ||
		skip "32-bit programs cannot be built or run"
	xperf record -q ./odd32 x87_float x87_healthy tiny_product
	is "$(listed findings "$WHERE")" "tiny_product denormal; x87_float denormal"
}

@test "a deliberate mode is a note, and a worker with denormals is said to lack it" {
	xperf record -q "$ODD" late_flush
	is "$(listed findings '(f["kind"], "lacks the FTZ, DAZ" in f["description"])')" "('denormal', True)"
	is "$(listed notes '(f["kind"], "deliberate" in f["description"])')" "('fp-mode', True)"
	[[ $(prose) != *fast-math* ]]
}

@test "--fp-mode reaches threads and children, also static ones" {
	gcc -O2 -static -pthread -o static "$TOP/tests/workloads/odd_values.c"
	for path in auto ptrace; do
		is "$(xperf record -q --capture=$path --fp-mode='FTZ, daz' \
			sh -c "'$ODD' print_modes; ./static print_modes" | xargs)" "8040 8040 8040 8040"
	done
	is "$(xperf record -q --fp-mode=daz ./static print_modes | xargs)" "40 40"
}

@test "nobody is blamed for a forced mode, and a program that leaves it is told of" {
	xperf record -q --fp-mode=ftz,daz "$ODD" tiny_product
	is "$(listed findings "$WHERE")" ""
	is "$(listed notes "$WHERE")" "tiny_product denormal"
	[[ $(prose --header) == *"forced fp mode : FTZ, DAZ"* && $(prose) != *"to force"* ]]
	xperf record -q --fp-mode=ftz,daz "$ODD" reset_mode tiny_product
	[[ $(prose) == *"lack the FTZ, DAZ that --fp-mode was to force"* ]]
}

@test "--fp-mode is refused where it cannot be forced" {
	for options in --no-regs --capture=kernel -a "-p $$" --fp-mode=fast; do
		# shellcheck disable=SC2086
		run -2 xperf record --fp-mode=ftz $options touch ran
		[[ $output == *mode* && ! -e ran ]]
	done
}

@test "regs and script give the address of a memory operand" {
	gcc -O2 -no-pie -pthread -o fixed "$TOP/tests/workloads/odd_values.c"
	xperf record -q -F 4000 --intr-regs=YMM0-3 ./fixed rare_half
	xperf script --json --sym rare_half | heed python3 -c '
import json, sys
out = int(sys.argv[1], 16)
stores = [s["mem"] for s in map(json.loads, sys.stdin) if s.get("mem", {}).get("size") == 16]
assert stores and all(m["writes"] and int(m["address"], 16) - out in range(0, 4096, 32) for m in stores)
' "$(nm fixed | awk '$3 == "out" { print $1 }')"
	[[ $(xperf regs --sym rare_half) == *"(last writes 16 bytes at 0x4"* ]]
}
