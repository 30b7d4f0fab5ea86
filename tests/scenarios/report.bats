#!/usr/bin/env bats
# report's table, call graphs, JSON and folded stacks, on recordings with known answers.
# shellcheck disable=SC2154
load common
load report

@test "overhead weighs samples by their period, and percent counts them" {
	build 'Profile(chains=False).add("few", 1, period=600).add("many", 3, period=100).lose(5).save()'
	report -n -s sym >table
	assert_rows "
    66.67%             1  [.] few
    33.33%             3  [.] many" < <(sed '/^# Findings/,$d' table)
	grep -qx '# Total Lost Samples: 5' table
	grep -qx '# Samples with vectors: 0 of 4' table
	report --json | with_json '
assert (r["samples"], r["vector_samples"], r["lost"], r["findings"]) == (4, 0, 5, [])
assert [(x["sym"], x["samples"], x["percent"]) for x in r["rows"]] == [("few", 1, 25), ("many", 3, 75)]'
}

@test "a thread stays one row when it is renamed" {
	build 'Profile(chains=False).add("f", 2).add("f", 3, tid=8).name(8, b"worker").add("g", 5, tid=8, cpu=1).save()'
	report -q -s 'PID, Tid' | assert_rows "
    80.00%        7:app            8:worker
    20.00%        7:app            7:app"
	report -q -s cpu,symbol -t , | assert_rows "
50.00%,000,[.] f
50.00%,001,[.] g"
}

@test "filters pick rows, but a span of time narrows the whole" {
	build 'calls().save()'
	report -q -s sym --no-children -g none -S mid | assert_rows "    25.00%  [.] mid"
	report -q -s sym --no-children -g none -S mid --percentage relative | assert_rows "   100.00%  [.] mid"
	report -q -s sym --no-children -g none --time 1.0305,1.0505 | assert_rows "
    50.00%  [.] leaf
    50.00%  [.] mid"
}

@test "each event has a table of its own" {
	build 'Profile(chains=False, events=3).add("a", 3).add("b", 1).add("b", 2, event=1).save()'
	report -s sym | grep "of event\|%  " | diff - <(
		printf '%s\n' "# Samples: 4 of event 'cpu-clock'" '    75.00%  [.] a' '    25.00%  [.] b' \
			"# Samples: 2 of event 'page-faults'" '   100.00%  [.] b'
	)
	report --folded | assert_rows "
cpu-clock;app;a 3
cpu-clock;app;b 1
page-faults;app;b 2"
	report --folded -e Page-Faults | assert_rows "app;b 2"
	run -1 report -e cycles
	[[ $output == *"no event 'cycles'; it has cpu-clock, page-faults"* ]]
}

@test "children count a recursion once" {
	build 'calls().save()'
	report -q -s sym -g none | assert_rows "
   100.00%     0.00%  [.] main
    75.00%    75.00%  [.] leaf
    65.00%    25.00%  [.] mid
    20.00%     0.00%  [.] rec
    15.00%     0.00%  [.] other"
	report --json | with_json '
assert [(x["sym"], x["samples"], x["children_samples"]) for x in r["rows"][:3]] == [
    ("leaf", 75, 75), ("mid", 25, 65), ("main", 0, 100)]'
}

@test "call graphs lead to callees or to callers" {
	build 'calls().save()'
	report -q -s sym --percent-limit 80 -g graph,16 | assert_rows "
   100.00%     0.00%  [.] main
            |
            ---main
               |
               |--65.00%--mid
               |          |
               |           --40.00%--leaf
               |
                --20.00%--rec
                          rec
                          rec
                          leaf"
	report -q -s sym --no-children --percent-limit 50 --call-graph=fractal,25 | assert_rows "
    75.00%  [.] leaf
            |
            ---leaf
               |
               |--53.33%--mid
               |          main
               |
               |--26.67%--rec
               |          rec
               |          rec
               |          main
               |
                --20.00%--[...]"
	report -q -s sym --no-children -g folded,0,2,caller,count | assert_rows "
    75.00%  [.] leaf
40 main;mid;leaf
20 main;rec;rec;rec;leaf
    25.00%  [.] mid
25 main;mid"
}

@test "odd names break no format and reach no terminal" {
	build 'Profile().name(7, b"a b\x1b[2J\xff").add([b"f(int; x)", b"stub 12", b"\"\x07\\"], 2).save()'
	report --folded | assert_rows 'a b\x1b[2J\xff;f(int: x);stub_12;"\x07\ 2'
	report --json | with_json 'assert (r["rows"][0]["comm"], r["rows"][0]["sym"]) == (r"a b\x1b[2J\xff", "\"\\x07\\")'
	report --header >table
	run -1 env LC_ALL=C grep '[^[:print:]]' table
}

@test "a tree stops at 256 levels, and says so" {
	build 'Profile().add([b"f%d" % n for n in range(2000)], 1).save()'
	report -q -s sym >table
	[ "$(wc -l <table)" -lt $((2000 * 262)) ]
	report -q -s sym --no-children | xargs | grep -q ' f1745 f1744 \[...\]$'
	report -q -s sym --no-children -g folded | grep -x '100.00% f1999;.*;f1744;\[...\]'
	report --folded | grep -qx 'app;f0;.*;f1999 1'
}

@test "--max-stack keeps the innermost frames" {
	build 'calls().save()'
	report --folded --max-stack 2 --stdio-color never | assert_rows "
app;main;mid 25
app;mid;leaf 40
app;other;leaf 15
app;rec;leaf 20"
}

@test "--header-only does not wait for the samples" {
	build 'calls().save()'
	printf 'not a record' >>perf.data
	run -0 --separate-stderr report --header-only
	[[ $output == *"# event : name = cpu-clock"* && $output != *leaf* && -z $stderr ]]
}

@test "the output is the same for any number of threads" {
	build '
import random
random.seed(1)
profile = Profile()
for _ in range(20000):
    profile.add([b"f%d" % random.randrange(8) for _ in range(6)], 1, tid=random.randrange(7, 10))
profile.save()'
	for form in --stdio --json --folded; do
		cmp <(some report $form --threads 1) <(report $form --threads 5)
	done
	[ "$(report --folded | awk '{ sum += $NF } END { print sum }')" = 20000 ]
}

@test "several inputs merge, and part again by rank and host" {
	build '
for rank, count in enumerate((3, 1)):
    facts = note(5, struct.pack("<I", rank)) + feature(3, string(b"node%d" % rank))
    Profile(chains=False, first=facts).add("f", count).save(f"perf.{rank}.data")'
	report -q -n -s sym -i perf.*.data | assert_rows "   100.00%             4  [.] f"
	report -q -s rank,host,pid -i perf.0.data -i perf.1.data | assert_rows "
    75.00%  0     node0        7:app
    25.00%  1     node1        7:app"
}

@test "the table agrees with perf's on perf's recording" {
	need_command perf
	perf stat -e cpu-clock:u true 2>/dev/null || skip "perf events are refused here"
	perf record -q -N -g -e cpu-clock:u "$WORKLOADS/ailments" healthy_float
	rows() {
		"$@" -q -n -s comm,dso,sym -g none 2>/dev/null | awk '$NF == "healthy_float" { $1 = $1; print }'
	}
	[ -n "$(rows xperf report)" ]
	[ "$(rows xperf report)" = "$(rows perf report --stdio)" ]
}

@test "a pager and colour are for terminals" {
	need_command script
	build 'calls().save()'
	on_terminal() {
		TERM=xterm script -qec "'$XPERF' report --symfs . $1" /dev/null
	}
	export PAGER='sed s/^/paged/' NO_COLOR=
	[[ $(on_terminal) == paged*$'\e[31m'* ]]
	[[ $(NO_COLOR=1 some on_terminal) != *$'\e'* ]]
	[[ $(on_terminal --no-pager | some cat) != *paged* ]]
	[[ $(PAGER=no-such-pager on_terminal) == *"[.] leaf"* ]]
	[[ $(report) != *paged* && $(report) != *$'\e'* && $(report --color) == *$'\e[31m'* ]]
}

@test "a closed pipe is no failure, but a full disk is" {
	build '
profile = Profile()
for n in range(20000):
    profile.add(f"main function_{n}", 1)
profile.save()'
	report --folded 2>errors | head -1
	[ "${PIPESTATUS[0]}" = 0 ]
	[ ! -s errors ]
	run -1 bash -c '"$1" report >/dev/full' - "$XPERF"
	[[ $output == *"No space left on device"* ]]
}

@test "bad options are refused by name" {
	run -2 report -s sym,colour
	[[ $output == *"unknown sort key 'colour'"*srcline* ]]
	run -2 report -g sideways
	[[ $output == *"'sideways'"*caller* ]]
	run -2 report --percent-limit 101
	[[ $output == *"'101'"* ]]
	run -2 report --json --folded
}
