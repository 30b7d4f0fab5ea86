#!/usr/bin/env bats
# xperf regs and xperf annotate, on one recording of ailments.

load common

setup_file() {
	need_cpu_flag avx2
	need_cpu_flag fma
	xperf record -q --intr-regs=AX,YMM0-15 -o "$BATS_FILE_TMPDIR/perf.data" "$WORKLOADS/ailments"
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# The functions of the blocks on standard input.
functions() {
	sed -n 's/^\([a-z_]*\)+0x.*/\1/p' | sort -u | xargs
}

# Runs xperf on a terminal that is $1 columns wide.
on_terminal() {
	heed python3 - "$1" "$XPERF" "${@:2}" <<-'EOF'
		import fcntl, os, pty, struct, subprocess, sys, termios
		ours, theirs = pty.openpty()
		fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, int(sys.argv[1]), 0, 0))
		xperf = subprocess.Popen(sys.argv[2:], stdout=theirs, env={"TERM": "xterm", "PAGER": "cat"})
		os.close(theirs)
		try:
		    while text := os.read(ours, 4096):
		        sys.stdout.buffer.write(text.replace(b"\r", b""))
		except OSError:
		    sys.exit(xperf.wait())
	EOF
}

@test "a block says who, where, which instruction, and what its registers hold" {
	run -0 xperf regs -q --sym denormal_register --where denormal -n 1
	[[ ${lines[0]} =~ ^ailments\ [0-9]+\ \ [0-9]+\.[0-9]{6}\ \ ailments$ ]]
	[[ ${lines[1]} =~ ^denormal_register\+0x[0-9a-f]+\ \ ailments.c:[0-9]+$ ]]
	[[ $output == *"vmulps ymm0, ymm0, ymm1"* ]]
	grep -Eq '^(rw|= ) YMM0  f32( +1e-41){8}$' <<<"$output"
	grep -Eq '^(r |  ) YMM1  f32( +1){8}$' <<<"$output"
}

@test "lanes are typed by the instruction" {
	xperf regs -q --sym healthy_integers -n 20 | grep -Eq '^r  YMM1  i32 +1 +2 +3 +4 +-1 +-2 +-3 +-4$'
	xperf regs -q --sym healthy_stale -n 20 --regs all | grep -Eq '^   YMM2  hex( +7fc000007fc00000){4}$'
	xperf regs -q --sym healthy_bitmask -n 20 | grep -Eq '^r  YMM1  f32( +~0){8}$'
	xperf regs -q --sym mostly_masked -n 20 | grep -Eq '^=  YMM2  f32 +1( +\(0\)){7}$'
}

@test "by default, only the registers that are used nearby are shown" {
	run -0 xperf regs -q --sym healthy_stale -n 20
	[[ $output == *YMM0*YMM1* && $output != *YMM2* ]]

	xperf record -q -o general.data "$WORKLOADS/rare_insns" general
	run -0 xperf regs -q -i general.data --sym general
	[[ $(grep -A2 -m1 'next  imul' <<<"$output") != *MM[0-9]* ]]
	xperf regs -q -i general.data --sym general --regs all | grep -q 'MM1  hex.*400000003f800000'
}

@test "a gather has a width, and indices" {
	xperf record -q -o gather.data "$WORKLOADS/rare_insns" gather
	xperf regs -q -i gather.data | grep -Eq '^.. [YZ]MM1  i32 +7 +0 +5 +2 +3 +4 +1 +6'
	xperf report -i gather.data --json | python3 -c '
import json, sys
row = json.load(sys.stdin)["rows"][0]
assert row["width"] == "256", row'
}

@test "a masked store marks the lanes that it leaves out" {
	need_cpu_flag avx512bw
	xperf record -q -o masked.data "$WORKLOADS/rare_insns" masked_store
	run -0 xperf regs -q -i masked.data --sym masked_store -n 20
	grep -Eq '^r  ZMM1  f32 +1 +2 +\(3\) +\(4\)' <<<"$output"
	[[ $output == *"OPMASK1 0x0003 (16 lanes)"* && $output != *OPMASK2* ]]
	xperf regs -q -i masked.data --sym masked_store --regs k1 | grep -q 'OPMASK1 0xffff0003$'
}

@test "--where looks where arithmetic does, unless it is given a lane type" {
	[ "$(xperf regs -q --where nan | functions)" = nan_spreading ]
	[ "$(xperf regs -q --where 'Inf, DENORMAL' | functions)" = "denormal_memory denormal_register" ]
	[[ $(xperf regs -q --where nan --lanes f32 --regs ymm2 | functions) == *healthy_stale* ]]
	run -0 xperf regs --where inf
	[[ $output == *"no sample matches"* ]]
}

@test "-n counts blocks, and the output is the same on any number of threads" {
	[ "$(xperf regs -q -n 1500 | grep -c '^ailments [0-9]')" = 1500 ]
	[ -z "$(xperf regs -q -n 0)" ]
	cmp <(xperf regs -n 2000 --threads 1 2>&1 | some cat) <(xperf regs -n 2000 --threads 5 2>&1)
	cmp <(xperf regs --summary --threads 1 2>&1 | some cat) <(xperf regs --summary --threads 5 2>&1)
	cmp <(some xperf annotate --threads 1) <(xperf annotate --threads 5)
	cmp <(some xperf report --json --threads 1) <(xperf report --json --threads 5)
}

@test "--regs picks registers and their width" {
	run -0 xperf regs -q --sym healthy_float --regs xmm1,AX -n 1
	grep -Eq '^.. XMM1  f32( +1){4}$' <<<"$output"
	[[ $output == *" AX 0x"* && $output != *YMM* ]]
}

@test "--summary gives each register's lanes" {
	run -0 xperf regs -q --sym nan_spreading --summary
	grep -Eq '^YMM0 +f32 +[0-9]+ .* (100|>99)% +0%$' <<<"$output"
	grep -Eq '^YMM1 +f32 +[0-9]+ +1 +1( +0%){5}$' <<<"$output"
}

@test "a terminal gets colour, and lines that fit it" {
	on_terminal 80 regs -q -n 1 --where nan | grep -q $'\033\\[1;31mnan'
	[[ $(xperf regs -q -n 1 --where nan) != *$'\033'* ]]
	for lanes in auto i8 f16 f32 f64 i64; do
		[ "$(some on_terminal 80 regs -q --color=never -d ailments --lanes $lanes | wc -L)" -le 80 ]
	done
}

@test "samples without vector state are counted" {
	xperf record -q --no-regs -o plain.data "$WORKLOADS/ailments" scalar_only
	run -0 xperf regs -i plain.data
	[[ $output == "xperf: skipped $(xperf script -i plain.data -F tid | wc -l) samples without"* ]]
}

@test "regs refuses what it cannot do" {
	run -2 xperf regs --where nans
	[[ $output == *"'nans'"*denormal* ]]
	run -2 xperf regs --regs YMM9-3
	run -2 xperf regs --lanes f80
	run -2 xperf regs --summary -n 3
	run -1 xperf regs --regs SSP
	[[ $output == *"holds 'SSP'"* ]]
}

@test "annotate lists source and instructions, with their shares and lanes" {
	run -0 xperf annotate denormal_register
	[[ $output == *"ailments.c:"*"LOOP(denormal_register"*vmovups*"> vmulps"*jnz*ret* ]]
	grep -Eq '[0-9]% .* vmulps ymm0, ymm0, ymm1 +<- +[0-9.]+% +f32 1e-41 \.\. 1  denormal [0-9]+%$' <<<"$output"
	xperf annotate mostly_masked | grep -q 'vmaskmovps .* inactive 88%'
	[[ $(xperf annotate healthy_bitmask) != *" nan "* ]]
}

@test "annotate accounts for every sample of a function" {
	xperf annotate --json healthy_float | python3 -c '
import json, sys
function, = json.load(sys.stdin)["functions"]
assert sum(i["samples"] for i in function["instructions"]) == function["samples"] == int(sys.argv[1])
assert sum("vmulps" in i["instruction"] for i in function["instructions"]) == 16
' "$(xperf script -F tid --sym healthy_float | wc -l)"
}

@test "annotate takes the hottest functions by default, and code that has no file" {
	[ "$(xperf annotate | grep -c ' of all$')" = 10 ]
	xperf record -q -o jitted.data "$WORKLOADS/jitted"
	xperf annotate -i jitted.data | grep -q 'vfmadd231ps .* denormal'
}

@test "annotate names what it cannot find" {
	run -1 xperf annotate no_such_function
	[[ $output == *"'no_such_function'"* ]]
	run -1 xperf annotate -e cycles
	[[ $output == *"it has cpu-clock"* ]]
}
