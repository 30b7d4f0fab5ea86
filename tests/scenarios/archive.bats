#!/usr/bin/env bats
load symbols

COMMANDS=(report "report --json -s sym,srcline" "report --folded" "script -F +srcline" "regs -n 20" annotate)

# read_all FILE [OPTION...]: what every command prints, but for the file's name
read_all() {
	for command in "${COMMANDS[@]}"; do
		# shellcheck disable=SC2086
		xperf $command -i "$@" 2>&1 | sed "s/$1/FILE/g"
	done
}

# Archives perf.data, removes the files named, and reads the archive as if on a bare machine.
assert_archive_is_whole() {
	read_all perf.data >expected
	xperf archive -q -o kept.data
	rm -r perf.data "$@"
	mkdir bare
	read_all kept.data --symfs bare --buildid-dir bare --kallsyms /proc/version | diff expected -
}

@test "an archive has the names, lines, source, code and stacks of what was sampled" {
	cp "$FRAMES_SOURCE" "$TOP"/tests/workloads/*.h .
	gcc -O2 -g -pthread -o frames frames.c
	objcopy --only-keep-debug --compress-debug-sections frames frames.debug
	objcopy --strip-all --add-gnu-debuglink=frames.debug frames
	record --call-graph dwarf ./frames inline
	xperf archive -q --no-source -o lines.data
	assert_archive_is_whole frames frames.debug frames.c
	grep -q 'the hot line' expected
	assert_inlines_and_lines -i kept.data
	assert_inlines_and_lines -i - < <(cat kept.data)
	xperf diff kept.data lines.data | grep -q '1.00x .* spin$'
	xperf annotate -i lines.data >listing
	grep -q 'frames.c:[0-9]*$' listing
	run ! grep 'the hot line' listing
}

@test "an archive has the kernel's symbols, and binaries without a build id" {
	build gcc -Wl,--build-id=none
	record sh -c './frames inline; head -c 300M /dev/zero >/dev/null'
	assert_archive_is_whole frames
	grep -q ' spin$' expected
}

@test "an archive has what a JIT compiler told" {
	for kind in map dump; do
		record "$WORKLOADS/jit" $kind
		assert_archive_is_whole "$(cat workload.out)"
		grep -q ' second$' expected
		rmdir bare
	done
}

@test "perf's file and directory layouts can be archived" {
	for layout in '' --threads; do
		build gcc -g
		record_with_perf -N $layout ./frames inline
		assert_archive_is_whole frames
		grep -q ' spin$' expected
		rmdir bare
	done
}

@test "merged archives give the source and the names that any of them has" {
	cp "$FRAMES_SOURCE" "$TOP"/tests/workloads/*.h .
	gcc -O2 -g -pthread -o frames frames.c
	for mode in plt inline; do
		record -N -e cpu-clock:u ./frames $mode
		xperf archive -q -o $mode.data
	done
	strip frames
	xperf archive -q -o stripped.data
	rm frames frames.c
	xperf report -q --html page.html plt.data inline.data
	grep -q 'the hot line' page.html
	xperf report stripped.data inline.data | grep -q ' spin$'
}

@test "archive refuses what it cannot do, and leaves the files as they are" {
	record true
	xperf archive -q -o kept.data
	sum=$(cksum perf.data kept.data)
	run -2 xperf archive
	[[ $output == *"with -o"* ]]
	run -2 xperf archive -o ./perf.data
	[[ $output == *"would overwrite the recording"* ]]
	ln perf.data kept.data.old
	run -2 xperf archive -i kept.data.old -o kept.data
	[[ $output == *"would overwrite the recording"* ]]
	rm kept.data.old
	run -2 xperf archive -i kept.data -o twice.data
	[[ $output == *"is an archive already"* ]]
	run -2 xperf archive -i - -o kept.data < <(cat perf.data)
	[[ $output == *"save it to a file first"* ]]
	run -1 xperf archive -o /dev/full
	[[ $output == *"No space left"* ]]
	[ "$(cksum perf.data kept.data)" = "$sum" ]
	[ "$(echo ./*.data*)" = './kept.data ./perf.data' ]
}

@test "an archive that is damaged, cut off or of a later version says so" {
	build gcc -g
	record -N -e cpu-clock:u ./frames inline
	xperf archive -q -o - >kept.data
	rm frames
	head -c 1000 kept.data >cut.data
	run -1 xperf report -i cut.data
	[[ $output == *"is cut off before its recording"* ]]
	head -c -100 kept.data >cut.data
	run -0 xperf report -i cut.data
	[[ $output == *' spin'* && $output == *'cut off'* ]]
	build_recording "
data = open('kept.data', 'rb').read()
at = data.index(b'\x28\xb5\x2f\xfd', data.index(b'/frames\0')) + 100
save(data[:at] + bytes(50) + data[at + 50:], 'damaged.data')
save(data[:8] + words(2) + data[16:], 'later.data')"
	run -0 xperf report -i damaged.data
	[[ $output == *"'damaged.data' is damaged after offset"* && $output != *' spin'* ]]
	run -1 xperf report -i later.data
	[[ $output == *"needs a later xperf"* ]]
}
