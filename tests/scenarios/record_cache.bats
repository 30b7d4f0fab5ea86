#!/usr/bin/env bats
# The copies of binaries that record keeps in the build-id cache.
# shellcheck disable=SC2154,SC2016
load symbols

build_other() {
	gcc -O2 -pthread -Dspin=wrong -falign-functions=32 -o other "$@" "$FRAMES_SOURCE"
}

# Makes it look as if 1 GiB had been used more recently than all that is there.
fill_cache() {
	touch -a -d '2 days ago' .debug/.xperf/*
	truncate -s 512M .debug/.xperf/{older,newer}
	touch -a -d '1 day ago' .debug/.xperf/older
}

@test "a recording outlives its binary, with or without a build id" {
	local flag
	for flag in -Wl,--build-id -Wl,--build-id=none; do
		build gcc "$flag"
		build_other "$flag"
		record ./frames inline
		cp other frames
		[ "$(hottest sym 2>errors)" = spin ]
		[ ! -s errors ]
		rm frames
		[ "$(hottest sym)" = spin ]
	done
}

@test "a binary that is overwritten during the run is kept in both versions" {
	local flag
	for flag in -Wl,--build-id -Wl,--build-id=none; do
		build gcc -static "$flag"
		build_other -static "$flag"
		rm -rf .debug
		record sh -c './frames
			until "$0" script -F sym 2>&1 | grep -qw spin; do sleep 0.01; done
			until find .debug -type f -exec cmp -s frames {} ";" -print | grep -q .; do sleep 0.01; done
			cp other frames && ./frames' "$XPERF"
		rm frames other
		[ "$(xperf script --comms frames -F sym | grep -owE 'spin|wrong' | uniq | xargs)" = "spin wrong" ]
	done
}

@test "one that is overwritten at once lends its names to no earlier run" {
	cat >brief.c <<-'END'
		__attribute__((noinline)) void NAME(void) { for (volatile int i = 0; i < 5000000; i++); }
		int main(void) { NAME(); }
	END
	for name in old new; do gcc -DNAME=$name -Wl,--build-id=none -o $name brief.c; done
	for pause in 0 0.02 0.08; do
		cp old brief
		record sh -c "sh -c 'echo \$\$; exec ./brief'; sleep $pause; cp new brief; ./brief"
		xperf script -q --comms brief -F pid,ip,sym >samples
		grep -qw new samples
		run ! grep -E "^ *$(<workload.out) .* new$" samples
	done
}

@test "two builds with one size and time, and no build id, are told apart" {
	build gcc -Wl,--build-id=none
	gcc -O2 -pthread -Wl,--build-id=none -Dspin=whir -o other "$FRAMES_SOURCE"
	touch -d @1 frames other
	record -o first.data ./frames inline
	cp -p other frames
	record ./frames inline
	[ "$(hottest sym -i first.data)" = spin ]
	rm frames
	[ "$(hottest sym)" = whir ]
}

@test "a stamp in a note, as in older recordings, tells whether the binary has changed" {
	build gcc -Wl,--build-id=none -no-pie
	build_recording "
import os
status, path = os.stat('frames'), os.path.abspath('frames').encode()
stamp = note(6, words(status.st_size, status.st_mtime_ns) + path + b'\0')
mapping = side_band(1, struct.pack('<IIQQQ', 7, 7, 0x400000, 0x10000, 0) + padded(path), 0)
save(pipe_file(stamp + mapping + sample(1, ip=0x$(nm frames | awk '$3 == "main" { print $1 }'))))"
	[ "$(hottest sym)" = main ]
	touch -d @1 frames
	run -0 xperf script
	[[ $output == *"has changed since the recording"* && $output != *' main'* ]]
}

@test "a binary that was stripped since gets its names from the copy" {
	build gcc -g
	record ./frames inline
	strip frames
	[ "$(hottest sym)" = spin ]
}

@test "source that was edited since the build is shown with a warning" {
	cp "$FRAMES_SOURCE" "$TOP"/tests/workloads/*.h .
	touch -d '2 hours ago' frames.c ./*.h
	gcc -O2 -g -pthread -o frames frames.c
	touch -d '1 hour ago' frames
	record ./frames inline
	rm frames
	xperf annotate spin 2>errors | grep -q 'the hot line'
	[ ! -s errors ]
	touch -d '1 minute ago' frames.c
	run -0 xperf annotate spin
	[[ $output == *"frames.c' is newer than the recorded 'frames'"* ]]
}

@test "a binary that is only in the stacks is kept, and one that is only mapped is not" {
	echo 'void work(void) { for (volatile int i = 0; i < 100000000; i++); }' | gcc -shared -xc -o work.so -
	echo 'int unused;' | gcc -shared -nostartfiles -xc -o unused.so -
	echo 'void work(void); int main(void) { work(); }' |
		gcc -fno-omit-frame-pointer -xc -o caller - -xnone -Wl,--no-as-needed ./work.so ./unused.so
	for graph in fp dwarf; do
		rm -rf .debug
		record --call-graph $graph ./caller
		[ -e ".debug/.xperf/$(build_id_of caller)" ]
		[ ! -e ".debug/.xperf/$(build_id_of unused.so)" ]
	done
}

@test "-N keeps nothing" {
	record -N "$WORKLOADS/frames"
	[ ! -e .debug ]
}

@test "of two files with one build id, the one with symbols is kept" {
	build gcc
	strip -o stripped frames
	record ./stripped
	record ./frames
	record -o stripped.data ./stripped
	rm frames
	[ "$(hottest sym)" = spin ]
}

@test "perf reads xperf's copies" {
	need_command perf
	build gcc
	record -z0 ./frames inline
	rm frames
	[ "$(perf script -F ip,sym | awk '{ print $2 }' | commonest)" = spin ]
}

@test "an entry of perf's that is a link to the binary is no copy" {
	build gcc
	build_other
	record_with_perf ./frames inline
	record ./frames inline
	cp other frames
	[ "$(hottest sym)" = spin ]
}

@test "the least recently used copies make room, and leave nothing behind" {
	build gcc -static
	build_other -static
	record ./frames
	fill_cache
	record ./other
	[ "$(find .debug/.xperf -type f -printf '%f\n' | sort | xargs)" = "$(build_id_of other) newer" ]
	[ -z "$(find .debug -name frames -o -xtype l)" ]
}

@test "no entry that perf made or relies on is evicted" {
	build gcc -static
	build_other -static
	record ./frames
	record_with_perf -o perf.out ./frames
	fill_cache
	record ./other
	[ ! -e ".debug/.xperf/$(build_id_of frames)" ]
	rm frames
	[ "$(hottest sym -i perf.out)" = spin ]
}

@test "ranks that start together leave one whole copy" {
	local rank ranks=()
	build gcc -static
	for rank in {1..12}; do
		record -o "$rank.data" ./frames &
		ranks+=($!)
	done
	for rank in "${ranks[@]}"; do wait "$rank"; done
	cmp frames .debug/.xperf/*
	cmp frames .debug/.build-id/*/*/elf
}

@test "half a copy from a recorder that was killed is finished" {
	build gcc -static
	mkdir -p .debug/.xperf
	echo half >".debug/.xperf/$(build_id_of frames)-$(wc -c <frames).part"
	record ./frames
	cmp frames .debug/.xperf/*
}

@test "a cache that cannot take the copy fails no recording" {
	build gcc -static
	touch file
	for cache in file file/below /proc/nowhere; do
		PERF_BUILDID_DIR=$cache run -0 xperf record -q ./frames
		[ -z "$output" ]
	done
	ulimit -f 300
	run -0 xperf record -v --no-regs ./frames
	[[ $output == *"no copy of '$PWD/frames'"*"too large"* ]]
	[ -z "$(ls .debug/.xperf)" ]
}

@test "a copy does not take the disk that the recording needs" {
	need_root
	unshare -m true || skip "cannot make a mount namespace"
	build gcc -static
	mkdir small
	run -0 unshare -m sh -c 'mount -t tmpfs -o size=1m none small &&
		PERF_BUILDID_DIR=small "$0" record -v -o small/perf.data ./frames' "$XPERF"
	[[ $output == *"no copy of '$PWD/frames'"*"nearly full"* ]]
}

@test "root leaves another user's home alone" {
	need_root
	mkdir home
	chown 65000 home
	HOME=$PWD/home record "$WORKLOADS/frames"
	[ ! -e home/.debug ]
}
