#!/usr/bin/env bats
# The reader, on sound files of every layout and on bad ones.
# shellcheck disable=SC2154
load common

nanoseconds() {
	xperf script -F time --ns "$@" | sed 's/[ .:]//g; s/^0*//'
}

assert_times_to() {
	nanoseconds "${@:2}" >seen 2>errors
	seq "$1" | cmp - seen
	[ ! -s errors ]
}

is_sanitized() {
	ASAN_OPTIONS=help=1 "$XPERF" --version 2>&1 | grep -q AddressSanitizer
}

# The sanitizers reserve more address space than any cap allows.
capped() {
	(
		is_sanitized || ulimit -v 500000
		ulimit -t 10
		exec "$XPERF" "$@" --threads 2
	)
}

assert_refused() {
	run -1 --separate-stderr capped script -F tid
	[[ $stderr == *"$1"* ]]
}

@test "files of many perf versions give all their samples" {
	local shared=$TOP/../shared/perfdata file samples
	[ -d "$shared" ] || skip "the collection of recordings is absent"
	while read -r file samples _; do
		echo "$file"
		xperf script -q -i "$shared/$file" -F tid >tids
		[ "$(wc -l <tids)" = "$samples" ]
		xperf script -q -i - -F tid < <(cat "$shared/$file") | cmp - tids
	done < <(some tail -n +2 "$shared/samples.tsv")
}

@test "samples come in time order in either layout, with and without rounds" {
	build_recording 'save(plain_file(two_rings(100000)), "a"); save(pipe_file(two_rings(100000, False)), "b")'
	for file in a b; do
		assert_times_to 100000 -i $file
		assert_times_to 100000 -i - <$file
		assert_times_to 100000 -i - < <(cat $file)
	done
}

@test "a record may be a whole round late" {
	build_recording 'save(pipe_file(samples([1, 4]) + ROUND + samples([2, 6]) + ROUND + samples([5]) + ROUND + samples([7])))'
	[ "$(nanoseconds | xargs)" = "1 2 4 5 6 7" ]
}

@test "samples that break the rounds' promise are shown, with a warning" {
	build_recording 'save(pipe_file(samples([5]) + ROUND + samples([6]) + ROUND + samples([1])))'
	run -0 --separate-stderr nanoseconds
	[ "${#lines[@]}" = 3 ]
	[[ $stderr == *"out of time order: 1" ]]
}

@test "both kinds of compressed record, cut anywhere" {
	need_command zstd
	build_recording '
for kind in 81, 83:
    data = compressed(zstd(two_rings(50000)), kind, step=999)
    save(plain_file(data, features=[(27, ZSTD_FEATURE)]), f"{kind}.data")'
	assert_times_to 50000 -i 81.data
	assert_times_to 50000 -i 83.data
}

@test "a directory is merged by time" {
	need_command zstd
	mkdir perf.data
	build_recording '
save(plain_file(comm(b"merged"), features=[(24, words(1))]), "perf.data/data")
save(samples(range(1, 90001, 3)), "perf.data/data.0")
save(b"", "perf.data/data.1")
save(compressed(zstd(samples(range(2, 90001, 3)))), "perf.data/data.2")
save(samples(range(3, 90001, 3)), "perf.data/data.10")'
	assert_times_to 90000
	assert_times_to 90000 -i perf.data/data
	[ "$(xperf script -F comm | uniq | xargs)" = merged ]
	mkfifo perf.data/data.3
	assert_refused "'perf.data/data.3' is not a regular file"
}

@test "attrs of every size" {
	build_recording '
for size in 64, 72, 80, 96, 104, 112, 120, 128, 136, 144, 176, 256:
    events = [(attr(size=size), [1])]
    save(plain_file(samples([1, 2]), events), f"{size}.file")
    save(pipe_file(samples([1, 2]), events), f"{size}.pipe")'
	for file in *.file *.pipe; do
		assert_times_to 2 -i "$file"
	done
}

@test "a bare file with either kernel interface shows its vectors" {
	build_recording '
save(plain_file(sample(1, more=words(2, 0x11, 0x22, 0x33)),
                [(attr(BASIC | REGS_INTR, intr=3 << 32 | 1), [])]), "legacy")
simd = struct.pack("<4H2IQ", 1, 0, 4, 0, 0, 0, 0xffff)
save(plain_file(sample(1, more=words(6, 0x11, 0x16, 1, 2, 0, 0, 0x22, 0x33)),
                [(attr(BASIC | REGS_INTR, 176, intr=1 << 24 | 1, tail=simd), [])]), "simd")'
	local xmm=XMM0:0x00000000000000330000000000000022
	[ "$(xperf script -i legacy -F iregs | xargs)" = "ABI:2 AX:0x11 $xmm" ]
	[[ "$(xperf script -i simd | xargs)" == *" [unknown] ([unknown]) ABI:6 AX:0x11 R16:0x16 $xmm" ]]
}

@test "events are told apart by id, and a sample of none is counted" {
	build_recording '
events = [(attr(BASIC | ID), [5, 6]), (attr(BASIC | ID, config=2), [9])]
save(plain_file(b"".join(sample(t, more=words(id)) for t, id in enumerate([6, 9, 4, 5], 1)), events))'
	run -0 --separate-stderr xperf script -F event
	[ "$(xargs <<<"$output")" = "cpu-clock: page-faults: cpu-clock:" ]
	[[ $stderr == *"skipped 1 sample of no event in the header, at offset 496" ]]
}

@test "a pipe may declare events after other records" {
	build_recording '
early = record(3, struct.pack("<II", 7, 7) + padded(b"early") + struct.pack("<IIQQ", 7, 7, 1, 1))
more = b"".join(record(64, attr(BASIC | ID, config=2) + words(id)) for id in range(2, 100))
save(pipe_file(early + more + sample(2, more=words(99)), [(attr(BASIC | ID), [1])]))'
	run -0 xperf script -F comm,tid,event --show-task-events
	[ "$(xargs <<<"$output")" = "early 7 PERF_RECORD_COMM: early:7/7 early 7 page-faults:" ]
}

@test "a group read gives a sample for each counter that moved" {
	build_recording '
events = [(attr(BASIC | ID | READ, config=c, read_format=1 | 4 | 8), [id]) for c, id in [(0, 5), (2, 9)]]
reads = [(100, 3), (250, 3), (300, 10)]
save(pipe_file(b"".join(sample(a, more=words(5, 2, 77, a, 5, b, 9)) for a, b in reads), events))'
	[ "$(xperf script -F period,event | xargs)" = \
		"100 cpu-clock: 3 page-faults: 150 cpu-clock: 50 cpu-clock: 7 page-faults:" ]
}

@test "unknown records and features, and hardware trace, are skipped with a note" {
	build_recording '
trace = record(71, words(100000, 0, 0, 0, 0)) + b"\xff" * 100000
save(plain_file(sample(1) + record(200, words(1)) + record(40, b"") + trace + sample(2),
                features=[(3, string(b"host")), (200, b"new")]))'
	run -0 --separate-stderr nanoseconds
	[ "${lines[*]}" = "1 2" ]
	[[ $stderr == *"unknown header feature, number 200"*"hardware trace"* ]]
	[[ $stderr == *"2 records of unknown type, such as 200, the first at offset 280"* ]]
}

@test "lost samples are counted once" {
	build_recording '
lost = lambda count, time: side_band(2, words(1, count), time)
save(pipe_file(sample(1) + lost(3, 2) + lost(4, 3) + side_band(13, words(1), 4) + side_band(13, words(9), 0)))'
	run -0 --separate-stderr xperf script
	[[ $stderr == *"lost 10 samples"* ]]
}

@test "a file that is cut off anywhere gives its whole records, and says so" {
	build_recording '
for name, layout in ("file", plain_file), ("pipe", pipe_file):
    data = layout(samples(range(1, 4)))
    for size in range(0, len(data), 7):
        whole = max(0, (size - len(data) + 96) // 32)
        save(data[:size], f"{whole}.{size}.{name}")
for kind in 66, 71:
    save(pipe_file(samples([1, 2]) + record(kind, words(4096)) + bytes(100)), f"2.trailer-{kind}.pipe")
save(patched(plain_file(samples([1, 2])), 48, words(0)), "2.unfinished.file")
save(plain_file(samples([1, 2]), features=[(3, string(b"host"))])[:-9], "2.features.file")
save(pipe_file(note(1, struct.pack("<I", 1)) + samples([1, 2])), "2.no-end-note.pipe")'
	for file in *.file *.pipe; do
		echo "$file"
		xperf script -F tid -i "$file" >tids 2>errors || [[ $? = 1 && $file = 0.* ]]
		[ "$(wc -l <tids)" = "${file%%.*}" ]
		grep -qE 'cut off|is empty|past the end|cannot start' errors
	done
}

@test "what is no recording is refused by name" {
	run -1 xperf script </dev/null
	[[ $output == *"there is no 'perf.data' here"* ]]
	echo "some text of more than sixteen bytes" >perf.data
	assert_refused "not a perf.data file"
	build_recording 'save(patched(plain_file(sample(1)), 0, b"2ELIFREP"))'
	assert_refused byte-swapped
	build_recording 'save(pipe_file(note(1, struct.pack("<I", 99)) + sample(1)))'
	assert_refused "use a newer xperf"
	build_recording 'save(pipe_file(sample(1), [(attr(), []), (attr(IP), [])]))'
	assert_refused "cannot be told apart"
	rm perf.data
	mkdir perf.data
	assert_refused "is a directory, but not a recording"
}

@test "damage costs only what it touches, or what follows if records cannot be found" {
	build_recording 'save(pipe_file(sample(1) + record(9, words(1)) + record(1, b"") + sample(2) + bytes(8) + sample(3)))'
	run -0 --separate-stderr nanoseconds
	[ "${lines[*]}" = "1 2" ]
	[[ $stderr == *"damaged at offset 240"*"2 damaged records"*"the first at offset 184"* ]]
}

@test "xperf's frames are inflated side by side, and a damaged one is passed over" {
	need_command zstd
	build_recording '
frames = [compressed(zstd(samples(range(at + 1, at + 10001))), step=5000) + ROUND for at in range(0, 400000, 10000)]
start, end = feature(27, ZSTD_FEATURE) + note(1, struct.pack("<I", 1)), note(8, bytes(16))
save(pipe_file(start + b"".join(frames) + end), "sound")
frames[20] = patched(frames[20], 14, b"\xff" * 40)
save(pipe_file(start + b"".join(frames) + end), "damaged")'
	for threads in 1 5; do
		assert_times_to 400000 -i sound --threads $threads
		nanoseconds -i damaged --threads $threads 2>errors | cmp - <(seq 200000; seq 210001 400000)
		grep -q "is damaged at offset" errors
	done
}

@test "what is past a limit is refused quickly, with its offset" {
	build_recording 'save(patched(plain_file(sample(1)), 16, words(1 << 40)))'
	assert_refused "at offset 16 is 1099511627760, outside the limits of 64 to 4096"
	build_recording 'save(patched(plain_file(sample(1)), 16, words(0)))'
	assert_refused "at offset 16 is 0, outside"
	build_recording 'save(patched(plain_file(sample(1)), 32, words(1 << 62)))'
	assert_refused "at offset 104 are more than the limit of 64 MiB"
	build_recording 'save(pipe_file(record(66, struct.pack("<II", 1 << 31, 0))))'
	assert_refused "at offset 152: 2147483648 bytes of tracing data are more than the limit"
	build_recording 'save(pipe_file(b"", [(attr(), [])] * 16385))'
	assert_refused "at offset 2228240: more events than the limit of 16384"
	build_recording '
data = plain_file(bytes(1 << 20), [(attr(), [])] * 100)
for n in range(100):
    data = patched(data, 104 + 144 * n + 128, words(20000, 1 << 19))
save(data)'
	assert_refused "more event ids than the limit of 4194304"
}

@test "a compression bomb is refused" {
	# Each 15 bytes stand for a record of 64 KiB.
	build_recording '
block = lambda kind, size, data: (size << 3 | kind << 1).to_bytes(3, "little") + data
big = block(0, 8, struct.pack("<IHH", 11, 0, 65528)) + block(1, 65520, b"\0")
save(pipe_file(compressed(ZSTD_HEADER + big * 1000000)))'
	assert_refused "grows past the limit of 64 MiB plus 4096 times its size"
}

@test "memory does not grow with the samples" {
	is_sanitized && skip "the sanitizers hold on to freed memory"
	[ -x /usr/bin/time ] || skip "GNU time is not installed"
	# An arena for each thread would keep a peak of its own, which the scheduler decides.
	export MALLOC_ARENA_MAX=1
	peak() { { /usr/bin/time -f %M "$XPERF" script -q -F tid --threads 2 "$@" >/dev/null; } 2>&1; }
	for rounds in 0 1; do
		for count in 1000 4000; do
			build_recording "
wide = lambda at: samples(range(at, at + 100), more=bytes(256))
save(pipe_file(b''.join(wide(100 * n + 1) + ROUND * $rounds for n in range($count))), '$count')"
		done
		[ "$(peak -i 4000)" -lt $(($(peak -i 1000) + 12000)) ]
		[ "$(peak -i - < <(cat 4000))" -lt $(($(peak -i - < <(cat 1000)) + 12000)) ]
	done
}

@test "control characters in names are escaped, and a FIFO as a binary does not hang" {
	mkfifo fifo
	build_recording "save(pipe_file(comm(b'a\x1b[2J\nb') + mmap(b'$PWD/fifo') + sample(1) + mmap(b'/x\x07 y', 2) + sample(3)))"
	run -0 timeout 20 "$XPERF" script -F +srcline --show-mmap-events --show-task-events
	[[ $output == *'a\x1b[2J\x0ab'*'(/x\x07 y)'* ]]
	[[ $output != *[$'\e\a']* ]]
	xperf script --json | python3 -c 'import json, sys; assert len([json.loads(l) for l in sys.stdin]) == 2'
}

@test "every reading command tells of lost samples and a missing end" {
	build_recording '
vectors = words(2, 0x22, 0x33)
data = note(1, struct.pack("<I", 1)) + b"".join(sample(t, more=vectors) + ROUND for t in range(1, 20000))
save(pipe_file(data + side_band(2, words(1, 42), 20000), [(attr(BASIC | REGS_INTR, intr=3 << 32), [])]))'
	for command in script report "report --json" "report --folded" "regs -n 1" "regs --summary" annotate \
		"diff perf.data perf.data"; do
		echo "$command"
		# shellcheck disable=SC2086
		xperf $command >/dev/null 2>errors || [ "$command" = annotate ]
		grep -q "cut off" errors
		grep -q "lost 42 samples" errors
	done
}
