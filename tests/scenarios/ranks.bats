#!/usr/bin/env bats
# A report of many inputs.
load symbols

# copies COUNT: makes so many inputs of perf.data in ranks/
copies() {
	mkdir -p ranks
	for rank in $(seq "$1"); do ln -f perf.data "ranks/$rank"; done
}

@test "inputs share what is known of their binaries, and keep no file open" {
	[[ $BUILD != */sanitize ]] || skip "the sanitizers hold on to freed memory"
	[ -x /usr/bin/time ] || skip "GNU time is not installed"
	export MALLOC_ARENA_MAX=1
	peak() { (ulimit -n 50 && /usr/bin/time -f %M -o peak "$XPERF" report -q ranks/* >table) && cat peak; }
	build gcc -g
	record --call-graph dwarf,512 ./frames inline
	copies 2
	few=$(peak)
	copies 200
	[ "$(peak)" -lt $((few + 200 * 100)) ]
	[ "$(grep -c '^ .*\[.\] spin$' table)" = 1 ]
}

@test "so do those of a page" {
	[[ $BUILD != */sanitize ]] || skip "the sanitizers hold on to freed memory"
	[ -x /usr/bin/time ] || skip "GNU time is not installed"
	record python3 -c 'sum(x * x for x in range(2000000))'
	copies 60
	MALLOC_ARENA_MAX=1 /usr/bin/time -f %M -o few "$XPERF" report -q --html page.html ranks/{1,2}
	MALLOC_ARENA_MAX=1 /usr/bin/time -f %M -o many "$XPERF" report -q --html page.html ranks/*
	[ "$(<many)" -lt $(($(<few) + 60 * 500)) ]
}

@test "a warning is given once, with the count of the files" {
	build gcc
	record -N -e cpu-clock:u ./frames inline
	cp perf.data whole.data
	head -c -50 whole.data >perf.data
	copies 3
	rm frames
	xperf report ranks/* whole.data 2>warnings >table
	[ "$(wc -l <warnings)" = 2 ]
	grep -q "^xperf: 'ranks/1' is cut off .* (3 of the 4 files have such a warning)$" warnings
	grep -q "^xperf: cannot find .*/frames'.* (4 of the 4 files have such a warning)$" warnings
}

@test "two builds at one path stay apart" {
	build gcc
	record -e cpu-clock:u -o first.data ./frames inline
	build gcc -Dspin=whirl
	record -e cpu-clock:u -o second.data ./frames inline
	xperf report -q -s sym --percent-limit 10 first.data second.data first.data | awk '{ print $NF }' | sort | xargs >names
	[ "$(cat names)" = 'spin whirl' ]
}

@test "regs -n 1 does not read the rest of a large recording" {
	build_recording '
chunk = lambda at: b"".join(sample(t, more=words(2, 0x22, 0x33) + bytes(4000)) for t in range(at, at + 100)) + ROUND
data = b"".join(chunk(100 * n + 1) for n in range(100))
save(pipe_file(data + bytes(64), [(attr(BASIC | REGS_INTR, intr=3 << 32), [])]))'
	run -0 xperf regs --threads 2 --summary
	[[ $output == *damaged* ]]
	run -0 xperf regs --threads 2 -n 1
	[[ $output == *XMM0* && $output != *damaged* ]]
}
