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
