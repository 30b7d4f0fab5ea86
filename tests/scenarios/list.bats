load common

@test "list shows events, and each path's registers or the reason" {
	run -0 xperf list
	[[ $output == *"page-faults OR faults "*"[Software event]"* ]]
	[[ $output == *"kernel:"*"MXCSR"*"no: the kernel never dumps MXCSR"*"agent:"*"ptrace:"* ]]
	run -0 xperf list regs
	[ "$(grep -cE '^  [A-Za-z0-9-]+ +(yes|no: .{10})' <<<"$output")" = 24 ]
}

@test "list takes topics, parts of names and globs" {
	run -0 xperf list 'M??OR-*'
	[ "${#lines[@]}" = 2 ]
	run -0 xperf list sw
	[[ $output == *cpu-clock* && $output != *Tracepoint* ]]
	run -1 xperf list no-such-thing
	[[ $output == *"'no-such-thing'"* ]]
}

@test "a Tremont cache event is explained on any host" {
	run -0 xperf list --pmu=Tremont --explain LLC-load-misses
	grep -E '^ +config +0x1b7$' <<<"$output"
	grep -E '^ +config1 +0x3f04000001$' <<<"$output"
	[[ $output == *"valid mask 0x800ff0ffffff9fff"*"demand read"*"local DRAM"*"adaptive PEBS"* ]]
	run -0 xperf list --pmu=tremont
	[[ $output == *"0x86"*"0x96"*"0x9c"*"topdown-bad-spec"* ]]
}

@test "libpfm4 knows the names of the PMU that is imitated" {
	run -0 xperf list --explain=ocr.demand_rfo_l3_miss:pp --pmu=tremont
	[[ $output == *"0x3f04000002"*"precise_ip"*" 2: "* ]]
	run -2 xperf list --pmu=tremont --explain OCR.NO_SUCH_MASK
	[[ $output == *"'OCR.NO_SUCH_MASK'"* ]]
}

@test "a Tremont group that cannot be scheduled is refused with the reason" {
	run -1 xperf list --pmu=tremont --explain '{cycles:ppp,branches:ppp}'
	[[ $output == *"'{cycles:ppp,branches:ppp}' cannot be scheduled"*"general counter 0"* ]]
	run -0 xperf list --pmu=tremont --explain '{cycles,instructions}:ppp'
	[[ $output == *"general counter 0 only"*"or fixed counter 0"* ]]
}

@test "a Pentium 4 config is explained, with what the kernel drops" {
	run -0 xperf list --pmu=p4 --explain r4a00020000000001
	[[ $output == *"37: REPLAY_EVENT"*"0x1: NBOGUS"*"1: 1stl_cache_load_miss_retired"*"active thread"* ]]
	run -0 xperf list --pmu=p4 --explain ra100000400021000
	[[ $output == *"PACKED_SP_UOP"*"2: count while both"*"(enable, T0_USR, HT thread)"* ]]
	[[ $output == *"0x2100000000020000"*"shared between the two"* ]]
}

@test "the Pentium 4 names in the manual encode as it says" {
	grep -E '^    \S+ +0x[0-9a-f]{16}$' "$TOP/Documentation/xperf-events.7.md" >names
	[ "$(wc -l <names)" = 4 ]
	while read -r name config; do
		xperf list --pmu=p4 --explain "$name" | grep -E "^ +config +$config$"
	done <names
}

@test "a bad PMU, index or event is a usage error that names it" {
	run -2 xperf list --pmu=z80
	[[ $output == *"'z80'"*"tremont, p4"* ]]
	run -2 xperf list --pmu=p4 --explain r7e00000000000000
	[[ $output == *"'r7e00000000000000'"*"index 63"* ]]
	run -2 xperf list --pmu=p4 --explain replay_evnt
	[[ $output == *"did you mean 'replay_event'"* ]]
	run -2 xperf list --explain
}
