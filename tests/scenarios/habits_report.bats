# The options of report that come from perf.
# shellcheck disable=SC2154
load common
load report

# By samples the order is b, c, a; by period a, b, c.
build_threads() {
	build '
profile = Profile(chains=False).name(8, b"aid")
profile.add("b", 5, period=6).add("c", 3, tid=8, period=5).add("a", 1, period=50).add("b", 1, tid=8, period=5).save()'
}

rows() {
	report -q -t , "$@" | xargs -d '\n'
}

@test "-F chooses the columns, and orders the rows by them" {
	build_threads
	[ "$(rows -F overhead,sym)" = "50.00%,[.] a 35.00%,[.] b 15.00%,[.] c " ]
	[ "$(rows -F ' Sample, SYM')" = "6,[.] b 3,[.] c 1,[.] a " ]
	[ "$(rows -F sym,period)" = "[.] a,50 [.] b,35 [.] c,15 " ]
	[ "$(rows -F overhead,sample)" = "100.00%,10 " ]
	[ "$(rows -F overhead_children,comm)" = "N/A,app N/A,aid " ]
	report -F sample,sym --json | with_json 'assert [row["sym"] for row in r["rows"]] == ["b", "c", "a"]'
	run -2 report -F overhead,colour
	[[ $output == *"'colour'"*overhead_sys* ]]
}

@test "-F and -s add to each other, and a plus to the default" {
	build_threads
	[ "$(rows -F sample -s comm)" = "4,aid 6,app " ]
	[ "$(rows -F +period -s comm)" = "80.00%,80,app 20.00%,20,aid " ]
	[ "$(rows -s sample,comm)" = "80.00%,6,app 20.00%,4,aid " ]
	[ "$(rows -F comm -n)" = "aid,4 app,6 " ]
	diff <(report -s +cpu) <(report -s comm,dso,sym,cpu)
	run -2 report -s overhead
	[[ $output == *"need a sort key"* ]]
}

@test "-F ranks by the time of callees too" {
	build 'calls().save()'
	[ "$(rows -g none -F overhead_children,overhead,sym --percent-limit 50)" = "100.00%,0.00%,[.] main 75.00%,75.00%,[.] leaf 65.00%,25.00%,[.] mid " ]
}

@test "--hierarchy nests the keys, and each level adds up" {
	build_threads
	report -H -n -s comm,sym >table
	grep -qx '#    Overhead       Samples  Command / Symbol' table
	assert_rows '
    80.00%             6     app
       50.00%             1     [.] a
       30.00%             5     [.] b
    20.00%             4     aid
       15.00%             3     [.] c
        5.00%             1     [.] b' < <(sed '/^# Findings/,$d' table)
	[ "$(rows -H -s sym,comm --percent-limit 20)" = "50.00%,[.] a, 50.00%,[.] a,app 35.00%,[.] b, 30.00%,[.] b,app " ]
	[ "$(rows -H -F sample,sym,comm --comms aid)" = "3,[.] c, 3,[.] c,aid 1,[.] b, 1,[.] b,aid " ]
	report -H -s comm,tid,sym --json | with_json '
def tree(rows): return [(row["sym"], row["samples"], tree(row.get("rows", []))) for row in rows]
assert tree(r["rows"]) == [("", 6, [("", 6, [("a", 1, []), ("b", 5, [])])]), ("", 4, [("", 4, [("c", 3, []), ("b", 1, [])])])]
assert "tid" not in r["rows"][0] and r["rows"][1]["rows"][0]["tid"] == 8'
}

@test "in a hierarchy, times stay in order within their parent" {
	build 'Profile(chains=False).add("a", 1).add("b", 9).add("a", 5).save()'
	[ "$(rows -H -s sym,time --time-quantum 10ms -F +sample | sed 's/[0-9.]*%,//g')" = "9,[.] b, 8,[.] b,1.000000 1,[.] b,1.010000 6,[.] a, 1,[.] a,1.000000 5,[.] a,1.010000 " ]
}

@test "a hierarchy has call graphs under its last level, and no children" {
	build 'calls().save()'
	[ "$(rows -H -s comm,sym -g folded,count --percent-limit 30)" = "100.00%,app, 75.00%,app,[.] leaf 40 main;mid;leaf " ]
	run -0 report -H --children
	[[ $output == *"leaving out --children"* && $output != *Children* ]]
}

@test "-w fixes the widths, but cuts no number" {
	build_threads
	[ "$(report -q -w 1,2,0 -s comm,sym | head -1)" = "    50.00%  a~  [.] a" ]
	run -2 report -w 5,wide
	run -2 report -w 5 -t ,
}

@test "time in the kernel and in user mode is told apart" {
	build_recording '
kernel = record(9, struct.pack("<QIIQ", 0xFFFFFFFF81000000, 7, 7, 9), misc=1)
save(plain_file(comm(b"app") + mmap(b"/libx.so") + samples(range(1, 4)) + kernel))'
	[ "$(rows --show-cpu-utilization -s comm)" = "100.00%,25.00%,75.00%,app " ]
	report -q -F overhead_us,comm --json | with_json 'assert r["rows"][0]["overhead_sys"] == 25'
}

@test "-U leaves out what has no name, and takes shares of the rest" {
	build '
profile = Profile().add("lost a", 3).add("b", 1).add("a lost", 4)
del profile.addresses[b"lost"]
profile.save()'
	[ "$(rows -U -s sym --no-call-graph)" = "75.00%,75.00%,[.] a 25.00%,25.00%,[.] b " ]
}

@test "--stats counts the kernel's records" {
	build 'Profile(events=2).add("a", 5).lose(3).add("a", 2, event=1).save()'
	[ "$(report -q --stats | xargs)" = "Aggregated stats: TOTAL events: 10 MMAP events: 1 (10.0%) LOST events: 1 (10.0%) COMM events: 1 (10.0%) SAMPLE events: 7 (70.0%) cpu-clock stats: SAMPLE events: 5 page-faults stats: SAMPLE events: 2" ]
}

@test "-T sums each thread's counts, and shows a missing one as missing" {
	build_recording '
def read(tid, event, count):
    return record(8, struct.pack("<IIQIIQQ", 7, tid, count, 7, tid, 5, event))
events = [(attr(BASIC | IDENTIFIER, config=2 * n), (n + 1,)) for n in range(2)]
save(plain_file(read(9, 1, 30) + read(8, 1, 4) + read(8, 2, 6) + read(8, 1, 1), events))'
	[ "$(xperf report -q -T | xargs)" = "# PID TID cpu-clock page-faults 7 8 5 6 7 9 30 -" ]
	[ "$(xperf report -q -T --tid 8 -e page-faults | xargs)" = "# PID TID page-faults 7 8 6" ]
	[ "$(xperf report -q -T -t , | xargs)" = "# PID,TID,cpu-clock,page-faults 7,8,5,6 7,9,30,-" ]
	build_threads
	run -0 report -T
	[[ $output == *"record with -s"* ]]
}

@test "what the browser or JSON cannot show is refused" {
	for options in "--tui -H" "--tui -F sym" "--tui -w 9" "--tui --stats" "--json -T" "--folded --stats"; do
		# shellcheck disable=SC2086
		run -2 report $options
	done
}

@test "these tables are perf's" {
	need_command perf
	perf stat -e cpu-clock:u true 2>/dev/null || skip "perf events are refused here"
	perf record -q -N --no-bpf-event -e cpu-clock:u -- sh -c 'seq 9000000 | gzip -1 >/dev/null'
	for options in "-F comm,sample,overhead" "-F overhead,period -s comm" "--hierarchy -n -s comm,dso"; do
		# Rows of one weight may be in any order.
		[[ $options == --h* ]] && order='sort' || order='cat'
		# shellcheck disable=SC2086
		diff -b <(perf report --stdio -q $options | some grep . | $order -) <(xperf report -q $options | grep . | $order -)
	done
}
