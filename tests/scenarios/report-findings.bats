#!/usr/bin/env bats
# Widths and findings in each form of report and diff, from real recordings.
# shellcheck disable=SC2154
load common
load report

setup_file() {
	need_cpu_flag avx2
	export LOUD=$BATS_FILE_TMPDIR/loud.data SILENT=$BATS_FILE_TMPDIR/silent.data
	xperf record -q -o "$LOUD" "$WORKLOADS/decay"
	xperf record -q -o "$SILENT" "$WORKLOADS/decay" silent
}

@test "the table has the width, and findings follow it" {
	run -0 xperf report -i "$SILENT"
	[[ $output == *"  256  decay "*"[.] filter"*"# Findings"*"denormal"*filter* ]]
	xperf report -i "$SILENT" -s sym,width,lane-type --json | with_json '
top = r["rows"][0]
assert (top["sym"], top["width"], top["lanes"]) == ("filter", "256", "f32") and top["percent"] > 60, top'
}

@test "--fail-on sets the exit status" {
	run -0 xperf report -i "$LOUD" --fail-on any
	run -0 xperf report -i "$SILENT" --fail-on nan,inf
	run -0 xperf report -i "$SILENT" --fail-on denormal:100
	run -3 xperf report -i "$SILENT" --folded --fail-on nan --fail-on 'Denormal: 5%'
	[[ $output == *"failing on denormal"* ]]
	run -2 xperf report --fail-on denormals:x
	run -2 xperf report --fail-on ''
}

@test "--fail-on says when it could not judge" {
	xperf record -q --no-regs "$WORKLOADS/decay" silent
	run -0 --separate-stderr xperf report --fail-on denormal
	[[ $stderr == *"could not judge denormal"* ]]
}

@test "diff shows the finding that came or went" {
	run -0 xperf diff "$LOUD" "$SILENT"
	[[ $output == *" 256 "*"+denormal "*" filter"*"# Findings only in B"* ]]
	xperf diff --json "$SILENT" "$LOUD" | with_json '
row, = (row for row in r["rows"] if row["sym"] == "filter")
assert (row["a"]["findings"], row["b"]["findings"], row["b"]["width"]) == (["denormal"], [], "256")'
}

@test "pprof's labels select the samples of a finding" {
	need_command go
	xperf report -q -i "$SILENT" --pprof out.pb.gz --json >report.json
	samples=$(with_json 'print(r["findings"][0]["samples"])' <report.json)
	pprof -top -sample_index samples -tagfocus finding=denormal out.pb.gz | grep "accounting for $samples,"
	pprof -top -lines -tagfocus 'width=^256' out.pb.gz | grep 'filter .*decay.c:1[67]'
}

@test "the page shows the finding, its lanes, its exponents and its loop" {
	need_command chromium
	xperf report -q -i "$SILENT" --html page.html
	render page.html '
assert texts(".finding.wrong")[0].startswith("denormalfilter")
assert texts(".lane.denormal") and all("e-4" in lane for lane in texts(".lane.denormal"))
assert len(texts(".lane")) >= 8 and len(texts(".histogram")) == 1 and len(texts(".onset.wrong")) == 1
assert "filter" in texts(".ailing")
assert any("vmulps" in cell for cell in texts(".in-loop"))
assert any("* 0.99f + input" in row for row in texts(".source"))
assert any("at decay.c:17" in loop and "256 bits, f32" in loop for loop in texts(".loop"))
report = json.loads(xperf("report", "--json", "-i", os.environ["SILENT"]))
assert len(texts(".saving b")) == sum("saving" in finding for finding in report["findings"] + report["notes"])'
}

@test "a finding that one rank has is said to be that rank's" {
	need_command mpirun
	mpirun --allow-run-as-root --oversubscribe --bind-to none --host localhost:2 -n 2 \
		--mca oob_tcp_if_include lo --mca btl self \
		"$XPERF" record -q -o perf.%r.data "$WORKLOADS/decay"
	xperf report -i perf.*.data -s rank,host,sym --json | with_json '
assert sorted(row["rank"] for row in r["rows"] if row["sym"] == "filter") == [0, 1]
assert [(f["kind"], f["only_in"]) for f in r["findings"]] == [("denormal", "rank 1")]
assert r["findings"][0]["percent"] < 60'
}
