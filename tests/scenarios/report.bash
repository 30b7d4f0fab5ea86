# For the scenarios of report and diff.

# Runs Python with profiles.py at hand.
build() {
	build_recording "from profiles import *"$'\n'"$1"
}

report() {
	xperf report --symfs . "$@"
}

# What stdin holds, but for comments and empty lines, is exactly $1.
assert_rows() {
	diff <(grep -v '^#\|^$' <<<"$1") <(grep -v '^#\|^$')
}

# Runs Python with the JSON on stdin as r.
with_json() {
	heed python3 -c "import json, sys; r = json.load(sys.stdin)"$'\n'"$1"
}

pprof() {
	PPROF_TMPDIR=$PWD go tool pprof "$@"
}

# Loads the page $1 in Chromium, and runs Python with page_checks.py at hand.
render() {
	XPERF=$XPERF PYTHONPATH=$BATS_TEST_DIRNAME python3 -B -c "from page_checks import *"$'\n'"$2" "$1"
}
