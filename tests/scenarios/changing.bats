#!/usr/bin/env bats
# Files that change while they are read. on_mmap.c picks the moment.
# shellcheck disable=SC2154,SC2086
load common

READERS=("script -F ip,sym,srcline" "report -s sym,srcline" regs annotate "diff copy perf.data")

# A recording of four 2 MiB mappings, whose samples go through a program and its JIT code.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	gcc -D_GNU_SOURCE -shared -fPIC -o on_mmap.so "$BATS_TEST_DIRNAME/on_mmap.c" -ldl
	mkdir files && cd files || return
	gcc -O2 -g -pthread -o app "$TOP/tests/workloads/frames.c"
	objcopy --only-keep-debug app app.debug
	objcopy --strip-debug --add-gnu-debuglink=app.debug app
	build_recording '
load = struct.pack("<II4Q", 7, 7, 0x9000, 0x9000, 4096, 0) + b"jitted\0" + b"\x90" * 4096
head = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 7, 0, 0)
save(head + struct.pack("<IIQ", 0, 16 + len(load), 0) + load, "jit-7.dump")
maps = b"".join(side_band(1, struct.pack("<IIQQQ", 7, 7, at, 0x1000, 0x1000) + padded(path), 0)
                for at, path in [(0x1000, b"/app"), (0x5000, b"/jit-7.dump"), (0x9000, b"//anon")])
ip = lambda n: (0x1000, 0x9000)[n % 2] + n // 128
data = b"".join(sample(n, ip=ip(n), more=words(2, 1, 1)) + ROUND * (n % 999 == 0) for n in range(1, 140000))
save(pipe_file(maps + data, [(attr(BASIC | REGS_INTR, intr=3 << 32), [])]))'
}

# when FILE NTH COMMAND ARGUMENTS...: runs xperf on fresh files, into the files out and errors.
# A string that lost its end can be read past the mapping. If ASan sees that, it is a crash too.
when() {
	echo "$*"
	rm -f ./*
	cp -p "$BATS_FILE_TMPDIR"/files/* .
	cp perf.data copy
	status=0
	FILE=$1 NTH=$2 THEN="unset FILE; $3" LD_PRELOAD=$BATS_FILE_TMPDIR/on_mmap.so \
		ASAN_OPTIONS=verify_asan_link_order=0:abort_on_error=1 \
		"$XPERF" "${@:4}" --symfs . </dev/null >out 2>errors || status=$?
	cat errors
}

assert_blames() {
	[ "$status" = 1 ]
	tail -1 errors | grep -q "^xperf: '[./]*$1' was truncated or overwritten"
}

# Prints commands that change the file $1 in place: to nothing, to noise, and to a larger file.
changes() {
	echo ": >$1"
	echo "yes 9 | head -c \$(wc -c <$1) 1<>$1"
	echo "seq 2000000 >$1"
}

@test "a recording that changes is named, after the output so far" {
	xperf script -F time,ip --ns -i "$BATS_FILE_TMPDIR/files/perf.data" -q >"$BATS_FILE_TMPDIR/whole"
	while read -r change; do
		for threads in 1 3; do
			when perf.data 3 "$change" script -F time,ip --ns --threads $threads
			assert_blames perf.data
			[ "$(wc -l <out)" -gt 10000 ]
			head -n "$(wc -l <out)" "$BATS_FILE_TMPDIR/whole" | cmp - out
		done
		for reader in "${READERS[@]}"; do
			when perf.data 3 "$change" $reader --threads 1
			assert_blames perf.data
			[ -s out ]
		done
	done < <(some changes perf.data)
}

@test "so is a binary, a debug file or a jitdump, whether it has been parsed or not" {
	for file in app app.debug jit-7.dump; do
		while read -r change; do
			for reader in "${READERS[@]:0:2}"; do
				when $file 1 "$change" $reader --threads 3
				assert_blames $file
				when perf.data 3 "$change" $reader --threads 3
				assert_blames $file
			done
		done < <(some changes $file)
	done
	for reader in "${READERS[@]}"; do
		when perf.data 3 ": >app" $reader --threads 3
		assert_blames app
		[ -s out ]
	done
}

@test "a truncated file is named even if it was reached by a name that is gone" {
	when app 1 "mv app moved; : >moved" report
	assert_blames ".*/moved"
}

@test "a crash is put down to a changed file only if there is one" {
	ulimit -c 0
	when perf.data 3 ": >app; kill -SEGV \$PPID" script -F ip,sym --threads 1
	assert_blames app
	[ -s out ]
	when perf.data 3 "kill -SEGV \$PPID" script -F ip,sym --threads 1
	[ "$status" != 0 ]
	run -1 grep overwritten errors
}

@test "a file may grow, be renamed, be replaced or be removed" {
	when perf.data 3 true script -F ip,sym,srcline
	cp out "$BATS_FILE_TMPDIR/unchanged"
	grep -q jitted out
	grep -q frames.c out
	when perf.data 3 "echo >>perf.data; echo >>jit-7.dump; mv perf.data old; rm app app.debug; echo >app" \
		script -F ip,sym,srcline
	[ "$status" = 0 ]
	cmp out "$BATS_FILE_TMPDIR/unchanged"
}
