#!/usr/bin/env bats
# Each kind of slow loop is found in code from gcc and clang, and following its remedy ends it.
load common
load findings

# Builds the workload $1 as ./$1 with the rest as the compiler's command.
compile() {
	need_command "$2"
	"${@:2}" -D_GNU_SOURCE -g -o "$1" "$TOP/tests/workloads/$1.c" -lm
}

record() {
	xperf record -q -N -F 8000 "$@"
}

# The kind that each function of slow_loops is named after, but for those that are mended.
expected_kinds() {
	nm slow_loops | awk '$2 == "t" && $3 ~ /^(denormal|misaligned|divide|gather|convert|latency|spill|store_forward|short_trip|saturate)_[a-z_]*$/ && $3 !~ /_mended$/ {
		kind = $3
		if (!sub(/^store_forward.*/, "store-forward", kind) && !sub(/^short_trip.*/, "short-trip", kind))
			sub(/_.*/, "", kind)
		print $3, kind
	}'
}

check_slow_loops() {
	local expected

	compile slow_loops "$1" -O3 -march=x86-64-v3
	mapfile -t expected < <(some expected_kinds)
	[ ${#expected[@]} = 18 ]
	record ./slow_loops 0.04
	expect "$(findings "$BY_FUNCTION")" "${expected[@]}"
	expect "$(findings 'f["sym"]' '"never changes" in f["description"]')" divide_by_one_value divide_of_integers
	expect "$(findings 'f["sym"]' 'not f["srcline"] or f["srcline"].endswith(":0")')"
	expect "$(findings 'f["sym"] + " " + f["description"].split()[-1]' '"indices are" in f["description"]')" \
		"gather_consecutive consecutive." "gather_strided strided."
}

@test "slow loops from gcc" {
	check_slow_loops gcc
	xperf annotate gather_strided | grep -E 'vgatherdps .* strided indices, as [0-9]+ '
	xperf annotate short_trip_of_rows | grep 'vector body; its remainder has'
	xperf report -s loop | grep -E 'latency_of_a_sum 0x[0-9a-f]+ slow_loops.c:[0-9]+$'
	diff <(xperf report --json --threads 1) <(xperf report --json --threads 3)
}

@test "slow loops from clang" {
	check_slow_loops clang
}

@test "the same without symbols or lines" {
	compile slow_loops gcc -O3 -march=x86-64-v3 -s
	record ./slow_loops 0.04 '@(*_of_rows|*_of_a_tile|*_stores|healthy*)?(_mended)'
	expect "$(findings 'f["kind"]')" misaligned short-trip spill
}

# Builds plain_loops with the command $@, and then as each remedy says.
follow_remedies() {
	local before remedy options

	compile plain_loops "$@"
	record ./plain_loops 0.04 '@(open|closed)_*'
	expect "$(findings 'f["sym"]' 'f["kind"] == "scalar"')" \
		open_{scale,dot,distances,sine,difference,count,maximum}
	expect "$(findings "$BY_FUNCTION" 'f["kind"] != "scalar"')" "closed_filter latency" "open_distances divide"
	[[ $(findings 'f["remedy"]' 'f["sym"] == "closed_filter"') != *" -"[Omf]* ]]

	# A line for each remedy, with the functions that it is for.
	before=$(findings 'f["sym"] + " " + f["remedy"]' 'f["kind"] == "scalar"' |
		awk '{ name = $1; $1 = ""; names[$0] = names[$0] "|" name } END { for (r in names) print names[r] r }')
	while read -r functions remedy; do
		read -ra options < <(grep -oE -- ' -[Omf][^ ]*[^ .]' <<<"$remedy" | xargs)
		[[ $remedy != *"blocks of 32"* ]] || options+=(-DPARTIAL_SUMS)
		compile plain_loops "$@" "${options[@]}"
		record ./plain_loops 0.03 "@($functions)"
		expect "$(findings "$BY_FUNCTION" 'f["sym"] + f["kind"] != "open_distancesdivide"')"
	done <<<"$before"
}

@test "only loops that can be vectorized are scalar, and gcc does it when told" {
	follow_remedies gcc -O2
}

@test "so does clang" {
	follow_remedies clang -O1
}

@test "a remedy names only what the build lacks" {
	(($(gcc -dumpversion | cut -d . -f 1) < 14)) || skip "this gcc vectorizes both loops"
	compile plain_loops gcc -O3
	record ./plain_loops 0.04 'open_@(scale|distances)'
	expect "$(findings 'f["kind"] + ": " + f["remedy"]' 'f["kind"] != "divide"')" \
		"narrow: Build with -march=x86-64-v3." \
		"scalar: Build with -march=x86-64-v3 -fno-math-errno -fassociative-math -fno-signed-zeros -fno-trapping-math."
}

@test "what is only packed within a pass needs the vectorizer too" {
	compile plain_loops gcc -O2 -march=x86-64-v3
	record ./plain_loops 0.04 paired_butterflies
	[[ $(findings 'f["kind"] + ": " + f["remedy"]') == narrow:*" Build with -O3." ]]
	compile plain_loops gcc -O3 -march=x86-64-v3 -mprefer-vector-width=128
	record ./plain_loops 0.04 paired_butterflies
	[[ $(findings 'f["kind"] + ": " + f["remedy"]') == narrow:*" Build with -mprefer-vector-width=256." ]]
	compile plain_loops gcc -O3 -march=x86-64-v3
	record ./plain_loops 0.04 paired_butterflies
	expect "$(findings 'f["kind"]')"
}

@test "a remedy names what stands in the way, and never a lesser CPU" {
	compile plain_loops gcc -O3 -march=haswell
	record ./plain_loops 0.04 'stubborn_*'
	remedy() { findings 'f["remedy"]' "f['sym'] == 'stubborn_$1'"; }
	[ "$(remedy products)" = "Build with -fcx-limited-range." ]
	[[ $(remedy index) == *"its index in a second loop." ]]
	[[ $(remedy bytes) == *"local variables and mark its pointers restrict"* ]]
	[ "$(remedy sum)" = "Its stride is known only at run time, so give it a copy for elements that lie side by side." ]
	compile plain_loops gcc -O3 -march=haswell -fcx-limited-range
	record ./plain_loops 0.04 stubborn_products
	expect "$(findings 'f["kind"]')"
}

@test "a stripped library under any prefix counts as packaged" {
	mkdir lib
	compile slow_loops gcc -O3 -march=x86-64-v3
	mv slow_loops lib/libloops.so
	record lib/libloops.so 0.04 convert_for_constants
	expect "$(findings 'f["kind"]')" convert
	strip -g lib/libloops.so
	record lib/libloops.so 0.04 convert_for_constants
	expect "$(findings 'f["kind"]')"
	expect "$(notes 'f["kind"]')" convert
}

@test "a packaged binary is trusted with its precision, but not with a fixed divisor" {
	mkdir site-packages
	compile slow_loops gcc -O3 -march=x86-64-v3
	mv slow_loops site-packages
	record site-packages/slow_loops 0.04 '@(convert_!(*_mended)|divide_@(by_one_value|by_many))'
	expect "$(findings "$BY_FUNCTION")" "divide_by_one_value divide"
	expect "$(notes 'f["kind"]')" convert
}

@test "a mask that selects wastes nothing, and nor do the short paths of the C library" {
	need_cpu_flag avx512bw
	record "$WORKLOADS/masks" 0.05
	expect "$(findings "$BY_FUNCTION")" "short_rows mask-waste" "rare_condition mask-waste"
}

@test "a recording has the costs of its CPU, which are measured once" {
	export XDG_CACHE_HOME=$PWD
	run -0 xperf record -v "$WORKLOADS/ailments" denormal_register
	[[ $output == *"measured what instructions cost"* ]]
	run -0 xperf record -v "$WORKLOADS/ailments" denormal_register
	[[ $output != *"measured what instructions cost"* ]]
	rm xperf-costs-*
	expect "$(findings 'f["kind"]' 'f["saving"]["speedup"] >= 1 and "measured" in f["saving"]["basis"]')" denormal
}
