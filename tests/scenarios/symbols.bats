#!/usr/bin/env bats
# Finding binaries and their debug information, and never trusting the wrong one.
# shellcheck disable=SC2154
load symbols

split_debug() {
	objcopy --only-keep-debug frames "$1"
	strip frames
	objcopy --add-gnu-debuglink="$1" frames
}

@test "functions, lines and inlines of every kind of build" {
	local flags
	for flags in "-gdwarf-4 -no-pie" "-gdwarf-5 -gz" "-g -gz=zlib-gnu" "-g -static" "-g -flto" \
		"-g -Wl,--compress-debug-sections=zstd" "-gdwarf-4 -gsplit-dwarf" "-g -gsplit-dwarf" \
		"-g -fno-asynchronous-unwind-tables"; do
		echo "$flags"
		# shellcheck disable=SC2086
		build gcc $flags
		record --call-graph dwarf ./frames inline
		assert_inlines_and_lines
	done
}

@test "binaries from clang, and from gold, lld and mold, with their PLT entries" {
	local linker
	for linker in bfd gold lld mold; do
		need_command "ld.$linker"
	done
	need_command clang
	for linker in bfd "bfd -Wl,-z,ibtplt" "bfd -Wl,-z,now" gold lld mold; do
		echo "$linker"
		# shellcheck disable=SC2086
		build clang -g -fuse-ld=$linker
		record --call-graph dwarf ./frames inline
		assert_inlines_and_lines
		record --no-regs -e cpu-clock:u -F 8000 --call-graph dwarf,1024 ./frames plt
		# The C library goes through other entries before main() and after it.
		stacks --no-inline --time 25%-75% | grep '@plt' | cut -d'<' -f1-3 | grep -v '^clock' |
			sort -u >plt.txt
		grep -q . plt.txt
		run -1 grep -vE '^(strlen|getenv|strn?cmp)@plt<(call_library<main|getenv<call_library)$' plt.txt
		grep -qE '^(strlen|getenv)@plt<call_library' plt.txt
	done
}

@test "a stripped function is not named after the exported one before it" {
	build gcc -rdynamic
	record -N ./frames inline
	[ "$(hottest sym)" = spin ]
	strip frames
	[ "$(hottest sym,dso)" = "[unknown] ($PWD/frames)" ]
}

@test "a debug file is found by its link, with or without a build id, and checked" {
	local flag
	for flag in -Wl,--build-id -Wl,--build-id=none; do
		build gcc -g "$flag"
		mkdir -p .debug
		split_debug .debug/frames.dbg
		record --call-graph dwarf ./frames inline
		assert_inlines_and_lines
		gcc -O1 -g "$flag" -o .debug/frames.dbg "$FRAMES_SOURCE"
		run -0 --separate-stderr hottest sym
		[ "$output" = "[unknown]" ]
		[[ $stderr == *"no debug file"*mismatch* ]]
	done
}

@test "--symfs gives the binary, and the debug file by its build id" {
	build gcc -g
	split_debug frames.dbg
	record -N --call-graph dwarf ./frames inline
	local id
	id=$(build_id_of frames)
	install -D frames.dbg "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	install -D frames "root$PWD/frames"
	rm frames frames.dbg
	assert_inlines_and_lines --symfs root
	run -1 xperf script --symfs nowhere
	[[ $output == *"'nowhere' is not a directory"* ]]
}

@test "debug information that dwz has shared out" {
	need_command dwz
	build gcc -g
	cp frames twin
	dwz -m shared.debug -r frames twin
	record --call-graph dwarf ./frames inline
	assert_inlines_and_lines
	rm shared.debug
	mkfifo shared.debug
	run -0 --separate-stderr hottest sym,srcline
	[[ $stderr == *"shared.debug' is not a regular file"* ]]
}

@test "a FIFO in place of a .dwo file costs only the inlines" {
	build gcc -g -gsplit-dwarf
	record --call-graph dwarf ./frames inline
	local dwo=(*.dwo)
	rm "${dwo[0]}"
	mkfifo "${dwo[0]}"
	run -0 --separate-stderr stacks
	[[ $(commonest <<<"$output") == "spin<middle<main<"* ]]
	[[ $stderr == *"inlined functions of '$PWD/frames' are not shown"* ]]
}

@test "MiniDebugInfo names a stripped binary" {
	need_command xz
	build gcc
	objcopy --only-keep-debug frames mini
	xz mini
	strip frames
	objcopy --add-section .gnu_debugdata=mini.xz frames
	record ./frames inline
	[ "$(hottest sym)" = spin ]
}

@test "a section that claims to unpack to terabytes is refused" {
	build gcc -g -gz
	record ./frames inline
	local offset
	offset=$(readelf -SW frames | sed -E 's/^ *\[ *[0-9]+\]//' | awk '$1 == ".debug_info" { print $4 }')
	printf '\xff' | dd of=frames bs=1 seek=$((16#$offset + 13)) conv=notrunc status=none
	run -0 --separate-stderr xperf script -F sym,srcline
	[[ $output == *spin* ]]
	[[ $stderr == *".debug_info at offset $((16#$offset)) would unpack"*"past the limit"* ]]
}

@test "a binary that was rebuilt is a mismatch, with or without a build id" {
	local flag
	for flag in -Wl,--build-id -Wl,--build-id=none; do
		build gcc "$flag"
		record -N ./frames inline
		build gcc "$flag" -Dspin=wrong -falign-functions=32
		run -0 --separate-stderr hottest sym
		[ "$output" = "[unknown]" ]
		[[ $stderr == *"'$PWD/frames' has changed since the recording"*mismatch*"cache has no copy"* ]]
	done
}

@test "perf's build-id cache stands in for a binary that changed" {
	build gcc
	record_with_perf ./frames inline
	rm frames
	build gcc -Dspin=wrong -falign-functions=32
	[ "$(hottest sym)" = spin ]
	[ "$(hottest sym --buildid-dir empty)" = "[unknown]" ]
}

@test "a binary that was deleted before it ran" {
	build gcc
	exec {program}<frames
	rm frames
	record "/dev/fd/$program" inline
	[ "$(hottest sym,dso)" = "spin ($PWD/frames (deleted))" ]
}

@test "a process in another mount namespace" {
	need_root
	unshare -m true || skip "cannot make a mount namespace"
	build gcc
	mkdir inside
	gcc -O2 -Dspin=wrong -falign-functions=32 -o inside/frames "$FRAMES_SOURCE"
	record unshare -m sh -c 'mount -t tmpfs none inside && cp frames inside && exec inside/frames inline'
	[ "$(hottest sym,dso)" = "spin ($PWD/inside/frames)" ]
}

@test "libraries that replace each other at one address" {
	local name
	for name in one two; do
		echo "static __attribute__((noinline)) void $name(void)
			{ for (volatile int i = 0; i < 100000000; i++); }
			void plugin(void) { $name(); }" | gcc -O2 -shared -fPIC -xc -o $name.so -
	done
	record "$WORKLOADS/frames" swap ./one.so ./two.so ./one.so
	[ "$(uniq workload.out | wc -l)" = 1 ]
	run -0 xperf script -F sym,dso
	[ "$(grep -oE '(one|two) .*/(one|two).so' <<<"$output" | sed 's| .*/| |' | uniq | xargs)" = \
		"one one.so two two.so one one.so" ]
}

@test "the vDSO, from the recording and from the host" {
	record "$WORKLOADS/frames" vdso
	[[ $(hottest sym --dsos '[vdso]') == *time ]]
	record_with_perf -N "$WORKLOADS/frames" vdso
	[[ $(hottest sym --dsos '[vdso]') == *time ]]
}

@test "kernel functions are named" {
	need_root
	grep -qm1 '^ffff' /proc/kallsyms || skip "kallsyms hides its addresses"
	record --no-regs dd if=/dev/urandom of=/dev/null bs=64k count=1000 status=none
	[[ $(hottest sym,dso) == *chacha*" ([kernel.kallsyms])" ]]
}

@test "debuginfod is asked only with --debuginfod" {
	ldconfig -p | grep -q libdebuginfod.so.1 || skip "libdebuginfod is not installed"
	build gcc -g
	local id server port
	id=$(build_id_of frames)
	mkdir -p "served/buildid/$id"
	split_debug "served/buildid/$id/debuginfo"
	record -N --call-graph dwarf ./frames inline
	mv frames "served/buildid/$id/executable"

	run -1 xperf script --debuginfod
	[[ $output == *"set DEBUGINFOD_URLS"* ]]
	mkfifo banner
	python3 -u -m http.server -b 127.0.0.1 -d served 0 >banner 2>requests.txt &
	server=$!
	read -r _ _ _ _ _ port _ <banner
	export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
	[ "$(hottest sym)" = "[unknown]" ]
	[ ! -s requests.txt ]
	assert_inlines_and_lines --debuginfod
	kill "$server"
}
