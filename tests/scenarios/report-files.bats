#!/usr/bin/env bats
# The files that report writes, as the programs that they are meant for see them.
load common
load report

@test "pprof reads the stacks and the times" {
	need_command go
	build 'calls().save()'
	report -q --pprof out.pb.gz
	pprof -top out.pb.gz | awk '/ms .*%.*%.*%/ || $1 == 0 { print $1, $4, $6 }' | assert_rows "
75ms 75ms leaf
25ms 65ms mid
0 100ms main
0 15ms other
0 20ms rec"
	pprof -sample_index samples -top out.pb.gz | grep -q ' of 100 total'
}

@test "in a browser, hostile names stay text" {
	need_command chromium
	build '
names = [b"</script><script>document.title=1</script>", b"<img src=x onerror=document.title=1>",
         b"<!--<script>", b"\"\x27&amp;\\ \xe2\x80\xa8\xff", b"@SCRIPT@ @DATA@", b"__proto__"]
command = feature(11, struct.pack("<I", 1) + string(b"</title><img src=x>"))
profile = Profile(first=command).name(7, b"<img src=x>")
for n in range(len(names)):
    profile.add(names[: n + 1], 20)
profile.save()'
	report -q --html page.html
	render page.html '
assert texts("title") == ["</title><img src=x> – xperf"]
assert not texts("img") and len(texts("script")) == 2
assert texts(".frame")[:4] == ["all", "</script><script>document.title=1</script>",
                               "<img src=x onerror=document.title=1>", "<!--<script>"]
assert texts(".frame")[5:] == ["@SCRIPT@ @DATA@", "__proto__"]
assert texts(".thread") == ["<img src=x> 7"]'
	xperf diff -q --symfs . --html diff.html perf.data perf.data
	render diff.html 'assert not texts("img") and len(texts("script")) == 2 and "<!--<script>" in texts(".name code")'
	run -1 grep -E 'https?:|url\(|@import' page.html
}

@test "the page is of one event, and its flame graph zooms and searches" {
	need_command chromium
	build '
profile = Profile(events=2).add("main mid leaf", 40).add("main rec rec", 20).add("main other", 20)
profile.add("main faults", 9, event=1, tid=8).save()'
	report -q --html page.html
	render page.html '
focused = lambda: page.js("document.activeElement.ariaLabel")
page.focus(".frame", "all")
page.press("ArrowDown", "ArrowDown")
assert "50%, 40 samples" in texts("#tip:not([hidden])")[0]
page.press("Enter")
assert texts(".frame") == ["all", "main", "mid", "leaf"] and focused() == "mid, 50%"
assert texts("#flame .action:not([hidden])") == ["Reset zoom"] and "Escape resets" in texts("#flame .heading")[0]
page.press("Escape")
assert len(texts(".frame")) == 7 and focused() == "mid, 50%"
page.press("ArrowRight")
assert focused().endswith(", 25%")
page.click(".frame", "leaf")
assert focused() == "leaf, 50%"
page.click("#flame .action")
page.type("#flame input", "REC")
assert "25% match" in texts(".soft") and len(texts(".plot")) == 1 and len(texts(".frame:not(.faded)")) == 2'
}

@test "the flame graph explains a stack that is cut short" {
	need_command chromium
	build 'Profile().add([b"f"] * 127, 30).add("main leaf", 10).save()'
	report -q --html page.html
	render page.html '
assert "[truncated]" in texts(".frame") and totals()["stacks cut short"] == "75%"
assert texts("#flame .limits p")[0].startswith("[truncated] stands for the callers")'
}

@test "callers in no binary are one frame, and the flame graph says what that means" {
	need_command chromium
	build '
profile = Profile()
profile.addresses.update({b"junk%d" % n: (1 << 40) + n for n in range(4)})
profile.add("junk0 junk1 junk2 leaf", 30).add("junk3 leaf", 10).add("junk3 junk1", 10)
profile.addresses = {b"leaf": profile.addresses[b"leaf"]}
profile.save()'
	report -q --html page.html
	render page.html '
assert page.each(".frame", "e.ariaLabel") == ["all, 100%", "[unknown], 100%", "leaf, 80%"], texts(".frame")
assert any(text.startswith("[unknown] is one or more addresses") for text in texts("#flame .limits p"))
assert [name for _, _, name in function_rows()] == ["leaf", "[unknown]"]'
}

@test "code in no known function has one share, in the table, the flame graph and its listing" {
	need_command chromium
	build '
profile = Profile(chains=False).add("named", 54)
for n in range(46):
    profile.add("lost%d" % n, 1)
profile.addresses = {b"named": profile.addresses[b"named"]}
profile.save()'
	report -q --html page.html
	render page.html '
assert function_rows() == [(54, "54%", "named"), (46, "46%", "[JIT] tid 7")], function_rows()
assert "[JIT] tid 7, 46%" in page.each(".frame", "e.ariaLabel")
page.click("#functions a", "JIT")
assert texts(":target[open] .share") == ["46%"]'
}

@test "functions sort and filter, and their rows always add up" {
	need_command chromium
	build '
profile = Profile(chains=False)
for n in range(1, 61):
    profile.add("f%02d" % n, n)
profile.save()'
	report -q --html page.html
	render page.html '
def shown():
    assert sum(number(row[1]) for row in rows("functions")) == 1830
    return [row[3] for row in rows("functions")]
assert shown() == ["f%02d" % n for n in range(60, 40, -1)] + ["40 more functions"]
page.click(".sorter", "Function")
assert shown()[:2] == ["f01", "f02"]
page.click(".sorter", "Function")
page.type("#functions input", "F0")
assert shown() == ["f%02d" % n for n in range(9, 0, -1)] + ["51 filtered out"]
assert not texts("#functions a")
page.type("#functions input", "f")
page.click("#functions .action")
assert len(shown()) == 60
check_links()'
}

@test "two functions of one name each have their own row, frame and listing" {
	need_command chromium
	build '
profile = Profile().add("main same", 30).add("main twin", 10)
profile.save()
lines = open("tmp/perf-7.map").read()
open("tmp/perf-7.map", "w").write(lines.replace("twin", "same"))'
	report -q --html page.html
	render page.html '
assert page.each(".frame", "e.ariaLabel")[2:] == ["same, 75%", "same, 25%"]
page.click("#functions tr:last-child a")
assert texts(":target[open] .share") == ["25%"]'
}

@test "a listing says how much of its function it leaves out" {
	need_command chromium
	build '
profile = Profile(chains=False)
profile.addresses = {b"%d" % n: 0x1008 + n for n in range(400)}
for n in range(400):
    profile.add(str(n), 1 + n % 4, tid=7 + n % 2)
profile.save()
open("tmp/perf-7.map", "w").write("1000 1000 long\n")'
	report -q --html page.html
	render page.html '
for thread in None, "app 7":
    if thread:
        page.click(".thread", thread)
    shown = [number(text) for text in texts(".listing td:first-child") if text]
    left_out = number(re.search("leaves out ([0-9.]+)%", texts(".coverage")[0])[1])
    assert left_out > 30 and abs(sum(shown) + left_out - 100) <= 0.05 * len(shown), (left_out, shown)
    assert texts(".listed .share") == ["100%"]'
}

@test "several inputs narrow by thread, and by their times from each one's start" {
	need_command chromium
	build '
Profile().add("main first", 30).add("main second", 70).save("one")
Profile(pid=8).add("main second", 50).add("main third", 50).save("t w o")'
	report -q --html page.html one "t w o"
	render page.html '
page.drag(".plot", 0.205, 0.595)
assert function_rows() == [(30, "37.5%", "second"), (30, "37.5%", "second"), (10, "12.5%", "first"), (10, "12.5%", "third")], function_rows()
assert shlex.split(texts(".same code")[0])[2:-2] == ["-i", "one", "-i", "t w o", "--time", "+0.02,+0.059999999"]
page.click(".thread", "t w o")
assert [count for count, _, _ in function_rows()] == [30, 10]
assert shlex.split(texts(".same code")[0])[2:6] == ["-i", "t w o", "--tid", "8"]'
}

@test "the flame graph shows and finds an address without its leading zeros" {
	need_command chromium
	build 'Profile().add([b"main", b"0x0000000000140ee0"], 30).add("main other", 10).save()'
	report -q --html page.html
	render page.html '
page.type("#flame input", "0x140e")
assert "0x140ee0" in texts(".frame") and "75% match" in texts(".soft")'
}

@test "the page stays under 5 MB however many stacks there are" {
	build '
import random
random.seed(1)
profile = Profile()
for n in range(12000):
    profile.add([b"<%d>" % random.randrange(30000) * 40 for _ in range(8)], 1 + (n % 40 == 0), tid=n)
profile.save()'
	report -q --html page.html
	[ "$(wc -c <page.html)" -lt 5000000 ]
	xperf diff -q --symfs . --html diff.html perf.data perf.data
	[ "$(wc -c <diff.html)" -lt 5000000 ]
	need_command chromium
	render page.html '
assert totals()["samples"] == "12,300" and "is left out" in texts("#flame .limits")[0]
assert sum(number(row[1]) for row in rows("functions")) == 12300 and "too small for this page" in texts(".rest")[-1]
assert len(texts(".thread")) == 64 and texts(".label")[-1] == "11,935 more threads"'
}

@test "where the samples are too many, time has longer steps, and the counts stay exact" {
	need_command chromium
	build '
import random
random.seed(1)
profile = Profile()
for n in range(320000):
    profile.add("main f%d" % random.randrange(30), 1, tid=8 + n % 60, period=random.randrange(1 << 30))
profile.save()'
	report -q --html page.html
	[ "$(wc -c <page.html)" -lt 5000000 ]
	render page.html '
assert page.js("run.grain") > 1
page.click(".thread", " 20")
page.drag(".plot", 0.31, 0.52)
options = ["--symfs", "."] + shlex.split(texts(".same code")[0])[2:-2]
check_against(script(*options), *options)'
}

@test "a recording without samples has every form" {
	build 'Profile().save()'
	report --html page.html --pprof out.pb.gz --stdio | grep -q '^# Samples: 0 '
	[ -z "$(report --folded)" ]
	report --json | with_json 'assert r["rows"] == []'
	gzip -t out.pb.gz
	need_command chromium
	render page.html 'assert "There are no samples." in texts(".card") and not texts(".healthy")'
}

@test "a recording is never overwritten, and a failed write is a failure" {
	build 'calls().save()'
	cp perf.data before
	run -2 report --html perf.data
	[[ $output == *"would overwrite the recording 'perf.data'"* ]]
	cmp perf.data before
	run -1 report --pprof /dev/full
	[[ $output == *"No space left on device"* ]]
	run -1 report --html missing/page.html
	[[ $output == *"cannot create 'missing/page.html'"* ]]
}

@test "a clock's sample of a long period has its share in every form" {
	build 'Profile(chains=False).add("work", 20).add("system", 5, period=16 * 10**6, misc=1).save()'
	report -q -s sym | grep -E '^ +20.00% .* work$'
	report --json | with_json 'assert [(x["percent"], x["overhead"]) for x in r["rows"]] == [(20, 80), (80, 20)]'
	xperf diff --symfs . --json perf.data perf.data |
		with_json 'assert sorted((x["a"]["samples"], x["a"]["overhead"]) for x in r["rows"]) == [(5, 80), (20, 20)]'
	[ "$(report --folded | cut -d' ' -f2 | sort | xargs)" = "20 80" ]
	xperf annotate --symfs . work | grep '20 samples, 20.00% of all'
	need_command chromium
	report -q --html page.html
	render page.html '
page.type("#flame input", "work")
assert "20% match" in texts(".soft") and function_rows() == [(5, "80%", "[kernel.kallsyms]"), (20, "20%", "work")], function_rows()
assert [text[-3:] for text in texts(".title") if "work" in text] == ["20%"] and totals()["CPU time"] == "100 ms"'
}

@test "two outputs never share a file, by whatever names" {
	build 'calls().save()'
	mkdir dir
	echo kept >old
	ln old hard
	ln -s ../new dir/dangling
	for options in "--json --html -" "--folded --pprof -" "--stdio --html /dev/stdout" "--header --html -" \
		"--html - --pprof -" "--html new --pprof new" "--html new --pprof dir/../new" \
		"--html new --pprof dir/dangling" "--html old --pprof hard"; do
		echo "$options"
		# shellcheck disable=SC2086
		run -2 report $options
		[[ $output == *"would both write to"* ]]
	done
	status=0
	report --json --html old >>hard || status=$?
	[[ $status = 2 && ! -e new && $(cat old) = kept ]]
	report --html /dev/null --pprof /dev/null --json >/dev/null
	report --html new --pprof dir/new --json | with_json 'assert r["samples"] == 100'
	report --html - --pprof new | grep -q '</html>'
}

@test "no output goes to an input" {
	build 'calls().save()'
	cp perf.data before
	for command in script report regs annotate "diff before perf.data" "report --html -"; do
		status=0
		# shellcheck disable=SC2086
		xperf $command >>perf.data || status=$?
		[ $status = 2 ]
	done
	cmp perf.data before
	mkdir parts
	cp perf.data parts/data
	echo records >parts/data.0
	run -2 report -i parts --html parts/data.0
	mkfifo pipe
	run -2 report pipe --pprof pipe
}
