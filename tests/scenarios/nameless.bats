#!/usr/bin/env bats
# Functions that have no name: in a stripped program, with no unwind rules, and from a JIT.
load report
load symbols

# build_nameless FLAGS...: ./nameless is stripped but for run_kernel, and ./full is not.
build_nameless() {
	gcc -O2 -Wl,--export-dynamic-symbol=run_kernel "$@" -o full "$TOP/tests/workloads/nameless.c"
	strip -o nameless full
}

# What xperf should call a function of ./full.
start_of() {
	some nm full | awk -v name="$1" '$3 == name { print "0x" $1 }'
}

# The functions of a binary that have over 2% of the samples, sorted.
hot_functions() {
	xperf report -q -s dso,sym --no-children -g none --percent-limit 2 -t ';' "${@:2}" |
		awk -F ';' -v dso="$1" 'index($2, dso) == 1 { sub(/.* /, "", $3); print $3 }' | some sort
}

true_starts() {
	for name in floats two_exits by_table outer inner jumped_to; do start_of $name; done | sort
}

@test "each kernel without a symbol or an unwind rule is one function, in any kind of program" {
	for flags in -pie -no-pie -static; do
		build_nameless $flags
		record -e cpu-clock:u ./nameless
		diff <(true_starts) <(hot_functions nameless)
	done
}

@test "every form has the same functions, and those that scripts read stay as they were" {
	build_nameless
	record -e cpu-clock:u ./nameless
	name=$(start_of by_table)
	diff <(true_starts) <(hot_functions nameless)
	xperf annotate --json | with_json "assert '$name' in [f['sym'] for f in r['functions']]"
	xperf regs -n 1 --sym "$name" | grep -q "^$name+0x"
	xperf report --html page.html --pprof profile.gz
	grep -q "$name" page.html
	zgrep -q "$name" profile.gz
	xperf report --folded --show-unnamed | grep -q "^nameless;$name "

	[ "$(xperf report --folded --dso nameless | grep -v run_kernel | cut -d ' ' -f 1)" = 'nameless;[nameless]' ]
	[ "$(xperf script -F ip,sym --sym "$name" | awk '{ print $2 }' | sort -u)" = '[unknown]' ]
	xperf report --json -s addr,sym --sym "$name" | with_json "
assert len(r['rows']) > 2 and all(int(row['addr'], 16) >= int(row['sym'], 16) == $name for row in r['rows'])"
}

@test "a function is found by any address in it, in any spelling" {
	build_nameless
	record -e cpu-clock:u ./nameless
	name=$(start_of two_exits)
	for typed in "$name" "$(printf '0X%X' "$name")" "$(printf '0x%x' $((name + 9)))" "[.] $name  (SSE2 i8)"; do
		[ "$(hot_functions nameless --sym "$typed")" = "$name" ]
		[[ $(xperf annotate "$typed") == "$name  nameless "*paddb*ret*paddb*ret ]]
	done
}

@test "stacks lead through such kernels to their true callers, also in a JIT's copy" {
	build_nameless
	record -e cpu-clock:u --call-graph dwarf ./nameless
	xperf report --folded --show-unnamed --no-inline >folded
	for name in floats two_exits by_table outer jumped_to inner; do
		callers=run_kernel
		[ $name != inner ] || callers+=";$(start_of outer)"
		grep ";$(start_of $name) " folded >own
		run ! grep -v "^nameless;$(start_of _start);.*;$(start_of main);$callers;$(start_of $name) " own
	done
	record -e cpu-clock:u --call-graph dwarf ./full jit
	xperf report --folded --show-unnamed --no-inline | grep -Ff <(sed 's/$/ /' workload.out) >own
	run ! grep -v '^full;_start;.*;run_kernel;0x[0-9a-f]* ' own
}

@test "a handler that only a table points to is not taken to have been called" {
	cp "$WORKLOADS/threaded" full
	strip -o stripped full
	for program in full stripped; do
		record -e cpu-clock:u --call-graph dwarf ./$program
		xperf report -q --folded --show-unnamed >folded
		run ! grep -wE "ended|$(start_of ended)" folded
	done
}

@test "functions of two binaries at one address stay apart where only names are kept" {
	build_nameless
	cp nameless other
	record -e cpu-clock:u sh -c './nameless; ./other'
	xperf report --folded --show-unnamed >folded
	grep -q "^other;$(start_of floats) (other) " folded
	xperf report --pprof profile.gz
	zgrep -qF "$(start_of floats) (nameless)" profile.gz
	[ "$(hot_functions other --sym "$(start_of floats) (other)")" = "$(start_of floats)" ]
	[ "$(xperf script -F ip,dso --sym '[other]' | grep -o '[a-z]*)$' | uniq)" = 'other)' ]
}

@test "annotate gets back into step after data in the code" {
	cat >data.c <<-'END'
		asm(".type spin, @function; spin: jmp 1f; .byte 0x48, 0xb8; 1: mov $300000000, %ecx; .rept 12; nop; .endr;"
		    "2: dec %ecx; jnz 2b; ret; .size spin, . - spin");
		void spin(void);
		int main(void) { spin(); }
	END
	gcc -o data data.c
	record ./data
	xperf annotate --full spin >listing
	grep -q '> mov ecx, 0x11e1a300$' listing
	run ! grep rax listing
}

@test "hints give the extension, the lanes and the caller, and advice the way to names" {
	build_nameless
	record -e cpu-clock:u --call-graph dwarf ./nameless
	floats=$(start_of floats) inner=$(start_of inner)
	for options in --children '--no-children -g none'; do
		# shellcheck disable=SC2086
		xperf report --json $options | with_json "
hints = {row['sym']: [row.get(key) for key in ('unnamed', 'isa', 'lane_type', 'caller')] for row in r['rows']}
assert hints['$floats'] == [True, 'SSE', 'f32', 'run_kernel'], hints
assert hints['$inner'] == [True, 'SSE2', 'i32', 'run_kernel'], hints
assert 'is in nameless without names' in r['naming_advice'][0]"
	done
	xperf report -g none >table
	grep -q "^# .* nameless  $floats  (SSE f32, under run_kernel)$" table
	grep -q "^ .*\[.\] $floats$" table
	[ "$(grep -c -- '-dbgsym package, or use --debuginfod$' table)" = 1 ]
	need_command script
	script -qec "'$XPERF' report --no-pager -g none" /dev/null | grep -q "\[.\] $floats  (SSE f32, under run_kernel)"
}

@test "a program with all its names gets no advice" {
	build_nameless
	record -e cpu-clock:u ./full
	xperf report >table
	grep -q two_exits table
	run ! grep 'without' table
}

@test "diff pairs the functions of a stripped program that was edited and rebuilt in place" {
	build_nameless
	record -e cpu-clock:u ./nameless
	old=$(for name in floats two_exits by_table; do start_of $name; done | xargs)
	build_nameless -DSHIFTED -DEDITED
	record -e cpu-clock:u ./nameless
	new=$(for name in floats two_exits by_table; do start_of $name; done | xargs)
	[ "$old" != "$new" ]
	xperf diff --json | with_json "
pairs = {(row['a']['sym'], row['b']['sym']) for row in r['rows']}
assert pairs >= set(zip('$old'.split(), '$new'.split())), pairs"
	xperf diff >changes
	run ! grep 'Findings only' changes
}

@test "JIT code that nobody describes is cut into its functions, which diff knows again" {
	for run in old new; do
		record -e cpu-clock:u "$WORKLOADS/nameless" jit
		diff workload.out <(hot_functions '[JIT]')
		mv workload.out $run
	done
	[[ $(xperf annotate "$(tail -n 1 new)") == *paddb*ret*paddb*ret ]]
	xperf report | grep -q '^# .* is in JIT code without names; have its compiler write a perf map'
	xperf diff --json | with_json "
pairs = {(row['a']['sym'], row['b']['sym']) for row in r['rows']}
assert pairs >= set(zip(open('old').read().split(), open('new').read().split())), pairs"
	xperf diff >changes
	run ! grep 'Findings only' changes
}

@test "the advice for JIT code is that of the compiler in the process" {
	while read -r file advice; do
		build_recording "
from profiles import *
profile = Profile(chains=False)
profile.side_band(1, struct.pack('<IIQQQ', 7, 7, 1 << 40, 4096, 0) + padded(b'/lib/$file'), 7)
profile.add('f', 10).save()"
		xperf report | grep -q -- "^# 100% is in JIT code without names; record with .*$advice"
	done <<-'END'
		libdnnl.so.2.6 ONEDNN_JIT_PROFILE=2
		libjvm.so -XX:+DumpPerfMapAtExit
		node --perf-basic-prof
	END
}
