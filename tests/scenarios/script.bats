#!/usr/bin/env bats
# script's fields, filters and formats.
# shellcheck disable=SC2154
load common

# Two threads in turns, a sample each millisecond from 1 s on.
build_two_threads() {
	build_recording '
data = comm(b"first one", tid=7) + comm(b"second", tid=8) + mmap(b"/a/libx.so", tid=7) + mmap(b"/b/liby.so", tid=8)
save(plain_file(data + b"".join(sample(10**9 + n * 10**6, tid=7 + n % 2) for n in range(101))))'
}

count() {
	xperf script -q -F tid "$@" | wc -l
}

record_with_perf() {
	need_command perf
	need_cpu_flag avx2
	perf stat -e cpu-clock:u true 2>/dev/null || skip "perf events are refused here"
	perf record -q -N --no-bpf-event "$@" -- "$WORKLOADS/ailments" healthy_float
}

assert_as_perf() {
	need_text_of_perf_6_1
	perf script "$@" >expected 2>/dev/null
	xperf script -q "$@" >seen
	[ -s expected ]
	diff expected seen
}

@test "the text is perf's, byte for byte" {
	record_with_perf -e cpu-clock:u --sample-cpu -I --user-regs=ax,sp -d -F 500
	for fields in tid pid pid,tid,cpu,misc,time comm,period,event ip,dso addr,data_src,ip ip,iregs,uregs; do
		assert_as_perf -F $fields
	done
	assert_as_perf -F time --ns
	assert_as_perf -F comm,tid,time --show-task-events --show-mmap-events
	assert_as_perf -F time --time 10%/2,20%/4
	assert_as_perf -F -iregs,-uregs --dsos ailments
	assert_as_perf -F ip,sym,insn,insnlen --dsos ailments
}

@test "call chains are laid out as perf's" {
	record_with_perf -e cpu-clock:u -g -F 500
	assert_as_perf --dsos ailments --max-stack 1
	assert_as_perf --dsos ailments -G
	assert_as_perf -F comm,tid
}

@test "perf's group reads, compression, pipes and directories give perf's samples" {
	for options in "-e {cpu-clock,page-faults}:uS" "-e cpu-clock:u -z" "-e cpu-clock:u --threads"; do
		rm -rf perf.data
		# shellcheck disable=SC2086
		record_with_perf $options
		assert_as_perf -F tid,time,period,event,ip
	done
}

@test "other versions' files print as in perf" {
	local shared=$TOP/../shared/perfdata/perf_data_converter/perf.data
	[ -e "$shared.weight_struct" ] || skip "the collection of recordings is absent"
	need_command perf
	for file in armv7-3.4 i686-3.4 hw_and_sw-3.4 piped.lost_samples-4.4 group_desc-4.14; do
		assert_as_perf -i "$shared.$file" -F comm,pid,tid,time,period,event,ip
	done
	# perf pads data_src to the widest that it has met so far.
	diff -b <(some perf script -i "$shared.weight_struct" -F addr,data_src,weight) \
		<(xperf script -i "$shared.weight_struct" -F addr,data_src,weight)
	assert_as_perf -i "$shared.branch-4.14" -F brstack
	assert_as_perf -i "$shared.ctx_switch_namespaces-4.14" -F tid,time --show-switch-events
}

@test "-F replaces or edits the default, for all events or one type" {
	build_two_threads
	first() { xperf script -q "$@" | head -1; }
	[ "$(first)" = "       first one     7     1.000000:       1000 cpu-clock:              1000 [unknown] (/a/libx.so)" ]
	[ "$(first -F ' TIME , Tid')" = "    7     1.000000: " ]
	[ "$(first -F -comm,-period,-event -F +pid,-ip,-sym,-symoff,-dso)" = "    7/7         1.000000: " ]
	[ "$(first -F hw:ip -F sw:tid)" = "    7 " ]
	[ "$(first -F -sym,-dso,-comm,-tid,-time,-period,-event)" = "             1000" ]
	[ "$(first -F -ip,-comm,-tid,-time,-period)" = "cpu-clock: " ]
	[ "$(first -F dso)" = " (/a/libx.so)" ]
	[ -z "$(first -F sw:)" ]
}

@test "bad fields and filters are refused by name" {
	build_two_threads
	run -2 xperf script -F tid,colour
	[[ $output == *"unknown field 'colour'"*" iregs "* ]]
	run -2 xperf script -F tid,+ip
	[[ $output == *"'tid,+ip' mixes"* ]]
	run -2 xperf script -F soft:tid
	[[ $output == *"unknown event type 'soft'"* ]]
	run -1 xperf script -F iregs
	[[ $output == *"cannot show 'iregs'"*"record with --intr-regs" ]]
	run -2 xperf script --tid 7,x
	[[ $output == *"--tid: '7,x' is not a list of numbers"* ]]
	run -2 xperf script --time 2,1
	[[ $output == *"ends before it starts" ]]
	run -1 xperf script -C 0
	[[ $output == *"cannot filter by CPU"* ]]
	run -2 xperf script -i a -i b
}

@test "filters" {
	build_two_threads
	[ "$(count --comm 'first one')" = 51 ]
	[ "$(count -c 'second, first one')" = 101 ]
	[ "$(count --tid 8)" = 50 ]
	[ "$(count --pid 1-7)" = 51 ]
	[ "$(count --dso liby.so)" = 50 ]
	[ "$(count --dsos /a/libx.so --time 1.0,1.004)" = 3 ]
	[ "$(count --time 1.098,)" = 3 ]
	[ "$(count --time 10%/1)" = 10 ]
	[ "$(count --time 90%-100%)" = 11 ]
	run -0 xperf script --sym absent
	[[ $output == *"no sample of 'perf.data' passes the filters"* ]]
}

@test "--json has an object for each sample" {
	build_two_threads
	xperf script -q --json >lines
	[ "$(wc -l <lines)" = 101 ]
	[ "$(head -1 lines)" = '{"comm":"first one","pid":7,"tid":7,"time":1.000000000,"period":1000,"event":"cpu-clock","ip":"0x1000","sym":"[unknown]","dso":"/a/libx.so"}' ]
}

@test "--header describes the recording" {
	build_recording 'save(plain_file(sample(1), features=[(3, string(b"far"))]))'
	run -0 xperf script --header -F tid
	[[ $output == *"# hostname : far"*"    7 " ]]
	run -0 xperf script --header-only -F tid
	[ "${lines[-1]}" = "#" ]
}

@test "the output is the same on any number of threads" {
	build_recording '
chain = lambda n: words(3, 2**64 - 512, 0x1000 + n % 999, 0x1000 + n % 13)
save(pipe_file(b"".join(comm(b"t%d" % n, n) * (n % 100 == 1) + sample(n, more=chain(n)) for n in range(1, 30000)),
               [(attr(BASIC | CALLCHAIN), [])]))'
	xperf script -q --threads 1 >expected
	for threads in 2 3 16; do
		xperf script -q --threads $threads | cmp - expected
	done
}

@test "a reader that has seen enough ends it quietly, and a full disk does not" {
	build_recording 'save(pipe_file(two_rings(100000)))'
	xperf script 2>errors | head -1
	[ "${PIPESTATUS[0]}" = 0 ]
	[ ! -s errors ]
	run -1 bash -c "${XPERF@Q} script >/dev/full"
	[[ $output == *"No space left on device" ]]
}

@test "a live pipe is shown as it comes, and progress shows on a terminal" {
	need_command script
	build_recording 'save(pipe_file(sample(1) + ROUND + sample(2) + ROUND), "start"); save(sample(3), "end")'
	feed() {
		cat start
		until [ -s tids ] && grep -q "reading, " terminal; do sleep 0.1; done
		cat end
	}
	export -f feed
	TERM=xterm SHELL=/bin/bash timeout 30 script -qfc "feed | ${XPERF@Q} script -F tid >tids" terminal </dev/null >/dev/null
	[ "$(wc -l <tids)" = 3 ]
}

@test "text that is made while the kernel's symbols are being read gets them all" {
	build_recording '
text = 0xffffffff81000000
save(b"".join(b"%x T f%d\n" % (text + 16 * n, n) for n in range(200000)) + b"ffffffff82000000 T _stext\n", "kallsyms")
in_kernel = lambda n: patched(sample(n + 1, ip=text + 16 * n + 3), 4, b"\1")
save(pipe_file(b"".join(in_kernel(n) + sample(n + 1) for n in range(20000))))'
	xperf script -q -F tid,sym,symoff --kallsyms kallsyms | diff - <(seq 0 19999 |
		awk '{ print "    7  f" $1 "+0x3"; print "    7  [unknown]" }')
}
