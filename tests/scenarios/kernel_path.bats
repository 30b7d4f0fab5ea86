# record on the machines of tests/double, through to script and perf. ring.c there gives the values.
load common

SPIN=(awk 'BEGIN { for (i = 0; i < 1000000; i++) x += i }')

# on MACHINE ARGS...
on() {
	XPERF_DOUBLE=$1 TMPDIR=$BATS_TEST_TMPDIR "$BUILD/xperf-double" "${@:2}"
}

# records MACHINE OPTIONS...: leaves what -v says in $output.
records() {
	run -0 on "$1" record -v "${@:2}" -- "${SPIN[@]}"
}

# refuses MACHINE OPTIONS...
refuses() {
	run -1 on "$1" record "${@:2}" -- touch started
	[ ! -e started ]
	[ "${#lines[@]}" = 1 ]
}

# decided PATH EVENT PRECISE_IP
decided() {
	[[ $output == *"decided on the $1 path"*"decided on $2"?(u|:u)": precise_ip=$3 "* ]]
}

# vector NAME NUMBER QWORDS [BLOCK]: the token that the double's values make.
vector() {
	printf '%s%d:0x' "$1" "$2"
	for ((qword = $3 - 1; qword >= 0; qword--)); do
		printf '%s0000000000%02x%02x' "${4:-11}" "$2" "$qword"
	done
}

# every_sample_has FIELD TOKENS
every_sample_has() {
	diff <(xperf script -F "$1" | awk '{ gsub(/ABI:[0-9]/, ""); $1 = $1; print }' | sort -u) <(echo "$2")
}

perf_agrees() {
	need_command perf
	perf script -i perf.data -G -F tid,time,ip >theirs
	xperf script -G -F tid,time,ip >ours
	[ -s ours ]
	diff -w <(sort -b theirs) <(sort -b ours)
}

@test "no PMU: named registers go to cpu-clock on a user-space path" {
	records no-pmu --intr-regs=XMM0-15
	[[ $output == *"tried cycles:P"*"size=176 precise_ip=3"*"vec_reg_intr=0xffff "*E2BIG* ]]
	decided "agent or ptrace" cpu-clock 0
	xperf script -F iregs | grep -q XMM15:0x
}

@test "AMD: IBS gives precision but no vectors" {
	need_root
	records amd-7.4 --intr-regs=XMM0
	decided "agent or ptrace" cpu-clock 0
	records amd-7.4 -e cycles:P
	decided plain cycles:P 2
	[[ $output == *"without vector registers"*"Intel core PMU"* ]]
	perf_agrees
	refuses amd-7.4 -e cycles:ppp
	[[ $output == *"'cycles:ppp' with precise_ip 3: the most that opens is 2"* ]]
	refuses amd-7.4 -e cycles:pp --intr-regs=xmm0
	[[ $output == *"'xmm0'"*"leave out the precision"* ]]
	run -0 on amd-7.4 list --explain cpu/event=0x28f,umask=3/
	[[ $output == *0x20000038f* ]]
}

@test "Tremont and Ice Lake on 6.x: XMM through PEBS, its halves joined" {
	for machine in tremont-6.1 icelake-6.12 icelake-backport; do
		records "$machine" --intr-regs=XMM1,xmm15
		decided kernel cycles:P 3
		[[ $output == *"sample_regs_intr=0xc000000c00000000: opens"* ]]
		every_sample_has iregs,exact "$(vector XMM 1 2) $(vector XMM 15 2) exact:1"
		perf_agrees
		perf script -F iregs | grep -q 'XMM1:0x1100000000000100 *XMM1:0x1100000000000101'
	done
}

@test "before 7.4, what PEBS cannot give goes to a user-space path or is refused" {
	need_cpu_flag avx
	for machine in icelake-6.12 icelake-backport; do
		for option in --intr-regs=YMM0-15 --user-regs=XMM0; do
			records "$machine" "$option"
			decided "agent or ptrace" cpu-clock 0
		done
		refuses "$machine" --capture=kernel --intr-regs=ymm3
		[[ $output == *"'ymm3'"*"Linux 7.4"*"--capture=auto"* ]]
	done
	refuses icelake-6.12 --capture=kernel --user-regs=XMM0
	[[ $output == *"only for --intr-regs"* ]]
	refuses icelake-6.12 --capture=kernel -e cycles --intr-regs=XMM0
	[[ $output == *"only for a precise event, such as cycles:P"* ]]
}

@test "a precise event with no register option gets the widest that the kernel has" {
	need_cpu_flag avx
	records icelake-6.12 -e instructions:pp
	decided kernel instructions:pp 2
	[[ $output == *"recording XMM only, not "[YZ]"MM: this kernel lacks the SIMD interface"* ]]
	xperf script | grep -q " AX:0x.* $(vector XMM 15 2)"
}

@test "7.4 without arch-PEBS: :P drops to what opens with the registers" {
	records icelake-7.4 --intr-regs=YMM0-15
	decided kernel cycles:P 0
	every_sample_has iregs,exact "$(for n in {0..15}; do vector YMM "$n" 4 && echo; done | xargs) exact:0"
	perf_agrees
	records icelake-7.4 --intr-regs=XMM2
	decided kernel cycles:P 3
	every_sample_has iregs "$(vector XMM 2 2)"
	refuses icelake-7.4 -e cycles:pp --intr-regs=YMM0
	[[ $output == *"'YMM0'"*"only at a lower precision"* ]]
}

@test "7.4 with arch-PEBS: every register, in both blocks" {
	records arch-pebs-7.4 --intr-regs=R16,R31,SSP,ZMM31,K7 --user-regs=R24,ZMM0,K0
	decided kernel cycles:P 3
	every_sample_has iregs \
		"R16:0x1100000000ee0018 R31:0x1100000000ee0027 SSP:0x1100000000ee0028 $(vector ZMM 31 8) OPMASK7:0x1100000000ff0007"
	every_sample_has uregs "R24:0x2200000000ee0020 $(vector ZMM 0 8 22) OPMASK0:0x2200000000ff0000"
	perf_agrees
	perf report --stdio -i perf.data | grep -q awk
}

@test "the kernel takes one width, and xperf shows what was named" {
	records arch-pebs-7.4 --intr-regs=YMM0 --user-regs=XMM0
	every_sample_has iregs,uregs "$(vector YMM 0 4) $(vector XMM 0 2 22)"
	records arch-pebs-7.4 --intr-regs=YMM0 --user-regs=R16
	every_sample_has iregs,uregs "$(vector YMM 0 4) R16:0x2200000000ee0018"
	records icelake-7.4 --intr-regs=YMM16
	every_sample_has iregs "$(vector YMM 16 4)"
}

@test "YMM asked for and XMM delivered shows XMM" {
	records narrow-7.4 --intr-regs=YMM3
	every_sample_has iregs "$(vector XMM 3 2)"
}

@test "vector registers go with DWARF stacks" {
	records icelake-7.4 --call-graph dwarf --intr-regs=YMM1 --user-regs=YMM2
	every_sample_has iregs,uregs "$(vector YMM 1 4) $(vector YMM 2 4 22)"
	xperf script -F ip,sym | grep -q __libc_start_main
	perf_agrees
}

@test "a bare record leaves the kernel path alone, and so does MXCSR" {
	records arch-pebs-7.4
	decided "agent or ptrace" cpu-clock 0
	records arch-pebs-7.4 --intr-regs=XMM0,MXCSR
	decided "agent or ptrace" cpu-clock 0
	records arch-pebs-7.4 -e instructions
	decided kernel instructions 0
	xperf script | grep -q "$(vector ZMM 31 8)"
}

@test "-a takes the kernel path" {
	need_root
	records icelake-7.4 -a --intr-regs=ZMM17
	decided kernel cycles:P 0
	every_sample_has iregs "$(vector ZMM 17 8)"
	perf_agrees
}

@test "branches at a period of 1 are never asked for vector registers" {
	refuses arch-pebs-7.4 -e branches -c 1 --capture=kernel --intr-regs=XMM0
	[[ $output == *"branch trace store"* ]]
}

@test "a hybrid CPU gets an event, and a group, for each core PMU" {
	taskset -c 0,1 true && [ "$(nproc)" -gt 1 ] || skip "needs CPUs 0 and 1"
	run -0 on hybrid-7.4 record -e '{cycles,instructions}:u' --intr-regs=YMM0 -- \
		sh -c 'taskset -c 0 "$@"; taskset -c 1 "$@"' - "${SPIN[@]}"
	every_sample_has event "$(printf '%s:\n' cpu_{atom,core}/{cycles,instructions}/u)"
	every_sample_has iregs "$(vector YMM 0 4)"
	[ "$(xperf report | grep -c "of event 'cpu_")" = 4 ]
	perf_agrees
	run -0 on hybrid-7.4 list --explain cpu_atom/LLC-loads/
	[[ $output == *0xa00000002* ]]
}

@test "on Tremont, record checks groups and offcore bits first" {
	refuses tremont-6.1 -e '{cycles:ppp,branches:ppp}'
	[[ $output == *"cannot be scheduled"*"general counter 0"* ]]
	run -2 on tremont-6.1 record -e cpu/event=0xb7,umask=1,offcore_rsp=0x4000/ true
	[[ $output == *"reserved bits 0x4000"* ]]
	records tremont-6.1 -e '{cycles:P,branches:ppp,instructions:P}' --intr-regs=XMM0
	[[ $output == *"on cycles:P"*"precise_ip=2"*"on branches:ppp"*"precise_ip=3"*"on instructions:P"*"precise_ip=3"* ]]
	LIBPFM_FORCE_PMU=tmt records tremont-6.1 -e mem_load_uops_retired.l2_miss:p -IXMM0
	[[ $output == *"config=0x10d1"* ]]
	every_sample_has iregs "$(vector XMM 0 2)"
}

@test "a group that the kernel cannot schedule is refused as one" {
	refuses icelake-6.12 -e '{r1,r2,r3,r4,r5,r6,r7,r8,r9}'
	[[ $output == *"cannot be scheduled"*"'r9"*"split the group"* ]]
}

@test "on a Pentium 4, record takes its names and refuses a bad mask" {
	records pentium4 -e REPLAY_EVENT:NBOGUS:1stl_cache_load_miss_retired --no-regs
	[[ $output == *"config=0x4a00020000000001"* ]]
	perf_agrees
	run -2 on pentium4 record -e r4a00080000000000 true
	[[ $output == *"which REPLAY_EVENT lacks"* ]]
}

@test "-I? and list follow the machine" {
	run on arch-pebs-7.4 record '-I?'
	[[ $output == *"AX BX CX DX SI DI BP SP IP FLAGS CS SS R8 R9 "*" R31 SSP XMM0-15 YMM0-15 ZMM0-31 OPMASK0-7 MXCSR" ]]
	run -0 on tremont-6.1 list
	[[ $output == *"LLC-load-misses"*"cpu/topdown-retiring/"*"precise_ip 1 to 3"*"no: this kernel lacks"* ]]
	[[ $output != *topdown-retiring.scale* ]]
	run -0 on icelake-7.4 list regs
	grep -E '^ +ZMM0-31 +yes, .* not precise' <<<"$output"
}
