# What the scenarios for symbols and stacks share.
load common

FRAMES_SOURCE=$TOP/tests/workloads/frames.c

# Nothing comes from the user's build-id cache, and nothing goes into it.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$BATS_TEST_TMPDIR
	unset XDG_CACHE_HOME PERF_BUILDID_DIR DEBUGINFOD_URLS
}

# build COMPILER FLAGS...: frames.c as ./frames
build() {
	"$@" -O2 -pthread -o frames "$FRAMES_SOURCE"
}

build_id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

record() {
	xperf record -q -F 2000 "$@" >workload.out
}

record_with_perf() {
	need_command perf
	perf record -q -e cpu-clock:u -F 2000 "$@" >workload.out
}

commonest() {
	sort | uniq -c | sort -rn | sed -E 's/^ *[0-9]+ +//; q'
}

# hottest FIELDS [OPTION...]: what script prints most often
hottest() {
	xperf script -G -F "$@" | commonest
}

# stacks [OPTION...]: a line for each sample, such as "spin<middle<main"
stacks() {
	xperf script -F ip,sym "$@" |
		awk 'NF { stack = stack (stack ? "<" : "") $2 } !NF && stack { print stack; stack = "" }'
}

# line_of TEXT: where frames.c has the comment, as "frames.c:N"
line_of() {
	echo "frames.c:$(grep -n "/\* $1 \*/" "$FRAMES_SOURCE" | cut -d: -f1)"
}

# The hottest stack of `frames inline` has the right functions, and the right line in each.
assert_inlines_and_lines() {
	local got
	got=$(xperf script -F ip,sym,srcline "$@" |
		awk -v RS= '{ print $2, $3, $6, $7, $10, $11, $13, $14 }' | commonest)
	echo "got: $got"
	[ "$got" = "innermost $(line_of 'the hot line') inner $(line_of 'the call of innermost') spin $(line_of 'the call of inner') middle $(line_of 'the call of spin')" ]
}
