#!/usr/bin/env bats
load common
load report

@test "diff orders functions by how much their time changed" {
	build '
Profile(chains=False).add("same", 20).add("slower", 10).add("gone", 5).save("perf.data.old")
Profile(chains=False, pid=8).add("same", 10, period=2 * 10**6).add("slower", 40).add("new", 7).save()'
	xperf diff --symfs . | sed '/^$/,$d' >table
	grep -qx '# B against A: 1.91x' table
	assert_rows "
  0.010s  0.040s  +0.030s  4.00x  -      -         [JIT] tid 7->[JIT] tid 8  slower
  0.000s  0.007s  +0.007s    new  -      -         [JIT] tid 8               new
  0.005s  0.000s  -0.005s   gone  -      -         [JIT] tid 7               gone
  0.020s  0.020s  +0.000s  1.00x  -      -         [JIT] tid 7->[JIT] tid 8  same" <table
	xperf diff --symfs . --json --percent-limit 20 perf.data perf.data.old | with_json '
assert (r["a"]["samples"], r["b"]["samples"]) == (57, 35)
assert [(x["sym"], x["change"], x["b"]["samples"]) for x in r["rows"]] == [("slower", -30 * 10**6, 10), ("same", 0, 20)]'
}

@test "diff pairs a function with the compiler's copy of it" {
	build '
Profile(chains=False).add("dot", 20).save("perf.data.old")
Profile(chains=False, pid=8).add("dot.constprop.0", 5).add("dot.other", 1).save()'
	xperf diff --symfs . | grep -E ' 0.25x .* dot->dot.constprop.0$'
}

@test "diff refuses to compare different events" {
	build '
Profile(chains=False, events=2).add("f", 1, event=1).save("faults.data")
Profile(chains=False).add("f", 1).save("clock.data")'
	run -1 xperf diff faults.data clock.data
	[[ $output == *"cannot compare 'page-faults' in 'faults.data' with 'cpu-clock' in 'clock.data'"* ]]
	run -2 xperf diff a b c
}

@test "diff's page overwrites no recording, and shares no file" {
	build 'calls().save("a"); calls().save("b"); calls().save("c")'
	cp c before
	for path in a b c; do
		run -2 xperf diff --html $path a b
		[[ $output == *"would overwrite the recording '$path'"* ]]
		cmp $path before
	done
	run -2 xperf diff --json --html - a b
	[[ $output == *"would both write to"* ]]
	run -1 xperf diff --html missing/page.html a b
	[ -z "$(xperf diff --html page.html a b)" ]
	xperf diff --html - a b | cmp - page.html
}

@test "diff's page has the table's rows" {
	need_command chromium
	build '
Profile().add("main same", 20).add("main slower", 10).add("main gone", 5).save("perf.data.old")
Profile(pid=8).add("main same", 10, period=2 * 10**6).add("main slower", 40).add("main new", 7).save()'
	xperf diff -q --symfs . --html page.html
	render page.html '
assert texts("h1") == ["B against A: 1.91× · +32 ms of CPU time"]
assert [row[:4] + row[5:6] for row in rows("functions")] == [
    ["10 ms", "40 ms", "+30 ms", "4.00×", "slower"], ["0", "7 ms", "+7 ms", "new", "new"],
    ["5 ms", "0", "−5 ms", "gone", "gone"], ["20 ms", "20 ms", "0", "1.00×", "same"]], rows("functions")
assert "slower, 28.6%" in page.each(".side:first-child .frame", "e.ariaLabel")
assert "slower, 59.7%" in page.each(".side:last-child .frame", "e.ariaLabel")
check_links()'
}
