# Where Python's lines are shown: findings, tables, stacks, exports and the page.
load common
load report
load python

# Lines 7 and 8 multiply denormals, the first through a package. Line 6 has the same code, and none.
write_program() {
	mkdir -p site-packages
	cat >site-packages/package.py <<'PY'
def apply(function, *arguments):
    return function(*arguments)
PY
	cat >"${1:-app.py}" <<'PY'
import ctypes, sys, time
sys.path.append("site-packages")
import package
library = ctypes.CDLL("./spin.so")
def work():
    for _ in seconds(0.2): library.multiply(20000, 0)
    for _ in seconds(0.3): package.apply(library.multiply, 20000, 1)
    for _ in seconds(0.1): library.multiply(20000, 1)
def seconds(length):
    end = time.process_time() + length
    return iter(lambda: time.process_time() < end, False)
work()
PY
}

record_program() {
	write_program
	xperf record -q "$@" "$PYTHON" app.py
}

@test "a finding names the lines that showed it, the user's own before the package's" {
	record_program
	xperf report -q --json | with_json '
finding, = (f for f in r["findings"] + r["notes"] if f["kind"] == "denormal")
first, second = finding["python"]
assert (finding["pyline"], finding["pyfunc"], second["pyline"]) == ("app.py:7", "work", "app.py:8"), finding
assert first["through"]["pyline"] == "package.py:2" and "through" not in second
assert first["samples"] + second["samples"] == finding["samples"]
assert abs(first["percent"] + second["percent"] - 100) < 0.01'
	xperf report --findings | grep -E '^  Python: +[0-9]+%  app.py:7 in work, through package.py:2 in apply$'
	xperf regs -q --where denormal -n 1 | grep -x '   from  app.py:7 in work, through package.py:2 in apply'

	cp perf.data other.data
	xperf report -q --json -i perf.data -i other.data | with_json '
finding, = (f for f in r["findings"] + r["notes"] if f["kind"] == "denormal")
assert sum(line["samples"] for line in finding["python"]) == finding["samples"] and len(finding["python"]) == 2'
}

@test "the sort keys and script's fields agree" {
	record_program
	xperf report -q -s pyline,pyfunc,pyleaf -S multiply -t '|' | cut -d '|' -f 2- | sort | grep -v '^\(-\|$\)' >rows
	diff rows - <<'ROWS'
app.py:6|work|work (app.py:6)
app.py:7|work|apply (package.py:2)
app.py:8|work|work (app.py:8)
ROWS
	diff <(xperf script -F pyline | sort | uniq -c | awk '/app.py/ { print $1, $2 }') \
		<(xperf report -q -n -s pyline | awk '/app.py/ { print $2, $3 }' | some sort -k 2)
	xperf script -F pyline --full-source-path | grep -q "^$PWD/app.py:7 $"
}

@test "code that a library generates counts for the line that ran it, unless there is no other" {
	printf 'import dataclasses\nPoint = dataclasses.make_dataclass("Point", "abcdefgh")\nfor _ in range(500000): Point(*"abcdefgh")\n' >points.py
	xperf record -q "$PYTHON" points.py
	xperf report -q -s pyline,pyleaf | grep -F '__init__ (<string>' | some awk '{ print $2 }' | sort -u | diff - <(echo points.py:3)
	xperf record -q "$PYTHON" -c 'import json; [json.dumps([1], indent=1) for _ in range(50000)]'
	xperf report -q -s pyline,pyleaf | grep -F encoder.py | some awk '{ print $2 }' | sort -u | diff - <(echo '<string>:1')
}

@test "stacks have Python's frames with --python, and are as they were without" {
	record_program --call-graph dwarf
	for command in 'report --folded' 'report -g' script 'script --json'; do
		# shellcheck disable=SC2086
		xperf $command -q >native && xperf $command -q --python >woven
		grep -q _PyEval_EvalFrameDefault native
		run ! grep -F 'apply (package.py:2)' native
		grep -qF 'apply (package.py:2)' woven
	done
	xperf report -q --folded --python | grep ';multiply [0-9]*$' | some grep -F package.py >own
	run ! grep -vE '^python3;<module> \(app.py:12\);work \(app.py:7\);apply \(package.py:2\);(\[?_ctypes|\[?libffi|ffi_)' own
	diff <(xperf report -q --folded) <(xperf report -q --folded --html page.html)
}

@test "without stacks, --python says what is missing" {
	record_program
	run -0 xperf report --folded --python
	[[ $output == *"has no stacks"*"pyline"* ]]
}

@test "pprof has the lines as labels, and with --python as frames" {
	record_program -g
	xperf report -q --pprof plain.gz
	xperf report -q --pprof woven.gz --python
	zcat plain.gz | grep -aq 'pyline.*app.py:7\|app.py:7'
	run ! grep -aq package.py <(zcat plain.gz)
	zcat woven.gz | grep -aq site-packages/package.py
}

@test "the page weaves its flame graph, and odd names stay text" {
	need_command chromium
	name=$'<img src=x> "é\xff.py'
	write_program "$name"
	xperf record -q -g "$PYTHON" "$name"
	xperf script -q --json -F +pyline | python3 -c '
import json, sys
assert "<img src=x> \"é\\xff.py:7" in {json.loads(line)["pyline"] for line in sys.stdin}'
	xperf report -q --html page.html
	render page.html '
name = "<img src=x> \"é\\xff.py"
assert not texts("img") and "apply (package.py:2)" in texts(".frame") and f"{name}:7" in texts("#python code")
assert f"{name}:7 in work, through package.py:2 in apply" in texts(".python")[0]'
}

@test "a span of the page has the lines of Python that ran in it" {
	need_command chromium
	record_program
	xperf report -q --html page.html
	render page.html '
page.drag(".plot", 0.2, 0.6)
samples = script("-F", "+pyline", *shlex.split(texts(".same code")[0])[2:-2])
lines = collections.Counter(sample["pyline"] for sample in samples if ":" in (sample.get("pyline") or ""))
shown = rows("python")
assert lines and sum(number(row[1]) for row in shown) == sum(lines.values())
assert all(number(row[1]) == lines[row[3]] for row in shown if ":" in row[3]), (shown, lines)
assert not any("denormal" in row[5] for row in shown if row[3] == "app.py:6")'
}

@test "a trap names the first line that raised it, and a busy line does not hide the next" {
	cat >nans.py <<'PY'
import ctypes
make_nan = ctypes.CDLL("./spin.so").make_nan
make_nan()
for _ in range(1000): make_nan()
make_nan()
PY
	xperf record -q --trap "$PYTHON" nans.py
	xperf report -q --json | with_json '
finding, = (f for f in r["findings"] if f["kind"] == "fp-trap" and f["sym"] == "make_nan")
assert finding["pyline"] == "nans.py:3"
assert [line["pyline"] for line in finding["python"]] == ["nans.py:3", "nans.py:4", "nans.py:5"], finding'
}

@test "numpy's first NaN has its line" {
	use_python science
	printf 'import numpy as np\nm = np.ones((50, 50))\nm[7] = 0\nn = m / m.sum(1, keepdims=True)\n' >rows.py
	xperf record -q --trap "$PYTHON" -W ignore rows.py
	xperf report -q --json | with_json 'assert r["findings"][0]["pyline"] == "rows.py:4", r["findings"]'
}

@test "a damaged list of frames ends where the damage is" {
	build_recording '
def frame(line, file, function, size): return struct.pack("<IHHHB", line, file, function, size, 1)
good = frame(3, 11, 16, 18) + b"a.py\0f\0"
lists = [good + b"\0", good + frame(4, 999, 16, 11) + b"\0", frame(3, 11, 16, 0) + b"a.py\0f\0\0", good + b"x", b"", b"\0"]
save(pipe_file(note(1, struct.pack("<I", 1)) + b"".join(sample(n, more=item(9, frames)) for n, frames in enumerate(lists))))'
	[ "$(xperf script -q -F pyline | xargs)" = "a.py:3 a.py:3 - - - -" ]
}
