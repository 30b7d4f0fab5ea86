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
assert title == "</title><img src=x> – xperf", title
assert "img" not in tags and tags.count("script") == 2
assert texts["frame"][:4] == ["all", "</script><script>document.title=1</script>",
                              "<img src=x onerror=document.title=1>", "<!--<script>"]
assert texts["frame"][5:] == ["@SCRIPT@ @DATA@", "__proto__"]
assert texts["track"][0].startswith("<img src=x>")'
	run -1 grep -E 'https?:|url\(|@import' page.html
}

@test "the page is of one event, and its flame graph zooms and searches" {
	need_command chromium
	build '
profile = Profile(events=2).add("main mid leaf", 40).add("main rec rec", 20).add("main other", 20)
profile.add("main faults", 9, event=1, tid=8).save()'
	report -q --html page.html
	cat >>page.html <<'EOF'
<script>
[...document.querySelectorAll('.frame')].find(frame => frame.textContent === 'mid').click();
byId('search').value = 'REC';
byId('search').oninput();
</script>
EOF
	render page.html '
assert texts["frame"] == ["all", "main", "mid", "leaf"]
assert "25% match" in texts["soft"] and len(texts["plot"]) == 1'
}

@test "the flame graph shows and finds an address without its leading zeros" {
	need_command chromium
	build 'Profile().add([b"main", b"0x0000000000140ee0"], 30).add("main other", 10).save()'
	report -q --html page.html
	echo "<script>byId('search').value = '0x140e'; byId('search').oninput();</script>" >>page.html
	render page.html 'assert "0x140ee0" in texts["frame"] and "75% match" in texts["soft"]'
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
	grep -q '"cutoff":2' page.html
}

@test "a recording without samples has every form" {
	build 'Profile().save()'
	report --html page.html --pprof out.pb.gz --stdio | grep -q '^# Samples: 0 '
	[ -z "$(report --folded)" ]
	report --json | with_json 'assert r["rows"] == []'
	gzip -t out.pb.gz
	need_command chromium
	render page.html 'assert "No function stands out." in texts["card"]'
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
	echo "<script>byId('search').value = 'work'; byId('search').oninput();</script>" >>page.html
	render page.html '
assert "20% match" in texts["soft"] and texts["number"][1:3] == ["80%", "20%"], texts
assert [text[-3:] for text in texts["title"] if "work" in text] == ["20%"], texts["title"]'
	python3 -c '
import json, re
page = json.loads(re.search("application/json\">(.*?)</script>", open("page.html").read(), re.S)[1])
assert sum(map(sum, page["tracks"][0]["bins"])) == 100'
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
