# The options of perf record that xperf takes as well.
load common
load recording

seconds_by() {
	python3 -c 'import sys, time; print(time.clock_gettime_ns(int(sys.argv[1])))' "$1"
}

@test "-k gives the times of that clock, and the lanes stay right" {
	for clock in realtime:0 Mono:1 CLOCK_MONOTONIC_RAW:4 7:7 tai:11; do
		before=$(seconds_by "${clock#*:}")
		xperf record -k "${clock%:*}" "$LOCKSTEP_REGS" "$WORKLOADS/lockstep" fork 0.2
		after=$(seconds_by "${clock#*:}")
		xperf script -F time --ns 2>warnings | tr -d ' .:' >stamps
		[ ! -s warnings ]
		between "$before" "$(head -n 1 stamps)" "$after"
		between $(($(head -n 1 stamps) + 90000000)) "$(tail -n 1 stamps)" "$after"
		check_lockstep
	done
	run -2 xperf record -k sundial true
	[[ $output == *"use monotonic"* ]]
}

@test "-d records the address of a page fault, and leaves a clock's lanes alone" {
	xperf record -d -c 1 -e page-faults:u -- python3 -c 'import ctypes, mmap
page = mmap.mmap(-1, 4096)
page[5] = 1
print("%x" % (ctypes.addressof(ctypes.c_char.from_buffer(page)) + 5))' >address
	xperf script -F addr | grep -w "$(cat address)"
	for path in agent ptrace; do
		xperf record --capture=$path -d -W --sample-cpu --data-page-size --code-page-size "$LOCKSTEP_REGS" "$WORKLOADS/lockstep" threads 0.2
		check_lockstep
		[ "$(xperf script -F addr | sort -u | xargs)" = 0 ]
		xperf script -F cpu | grep -q '\[0'
	done
}

@test "-s counts every thread's events, the first thread's too" {
	need_command perf
	xperf record -s -e page-faults:u,cpu-clock -- python3 -c 'import mmap, threading
def touch(pages):
    memory = mmap.mmap(-1, pages * 4096, mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    for page in range(pages):
        memory[page * 4096] = 1
    print(threading.get_native_id(), pages)
for pages in 3000, 6000:
    thread = threading.Thread(target=touch, args=(pages,))
    thread.start()
    thread.join()
touch(20000)' >touched
	perf report -D | awk '/PERF_RECORD_READ/ && /page-faults/ { sum[$(NF - 2)] += $NF } END { for (tid in sum) print tid, sum[tid] }' >counted
	cat counted
	[ "$(wc -l <touched)" = 3 ]
	while read -r tid pages; do
		between "$pages" "$(awk -v tid="$tid" '$1 == tid { print $2 }' counted)" $((pages * 3 / 2))
	done <touched
	run -2 xperf record -s -a true
}

@test "--switch-events records each sleep" {
	need_command perf
	xperf record --switch-events -- python3 -c 'import time
for _ in range(40): time.sleep(0.002)'
	(($(perf script --show-switch-events -F tid | grep -c 'PERF_RECORD_SWITCH OUT') >= 40))
	xperf record -- sleep 0.01
	run -1 grep SWITCH <(perf script --show-switch-events -F tid)
	run -1 "$WORKLOADS/refuse" perf_event_open "$XPERF" record --switch-events touch ran
	[[ $output == *"cannot use --switch-events"* && ! -e ran ]]
}

@test "--all-user leaves out the kernel" {
	xperf record --all-user -- dd if=/dev/zero of=/dev/null bs=4k count=200000 status=none
	[ "$(xperf script -F event | sort -u | xargs)" = cpu-clock:u: ]
	run -1 grep -w 'ffff[0-9a-f]\{12\}' <(xperf script -F ip)
	run -2 xperf record --all-user --all-kernel true
}

@test "--all-kernel leaves out user mode, and --phys-data names itself if it is not allowed" {
	enter_public_directory
	xperf record --all-kernel -- dd if=/dev/zero of=/dev/null bs=4k count=200000 status=none
	[ "$(xperf script -F misc | sort -u | xargs)" = K ]
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || return 0
	run -1 as_nobody ./xperf record -o mine.data --phys-data true
	[[ $output == *"'--phys-data'"*perf_event_paranoid* ]]
}

# Each file stands alone, and together they have what the summary in log counts.
check_series() {
	local sum=0 files=(perf.data.2*)

	between "$1" ${#files[@]} "$2"
	[ ! -e perf.data ]
	for file in "${files[@]}"; do
		[[ $file =~ ^perf\.data\.[0-9]{16}$ ]]
		grep -q "wrote '$file'" log
		xperf script -i "$file" -F comm,ip,sym,dso >>all 2>warnings
		run -1 grep 'cut off' warnings
		sum=$((sum + $(total samples -i "$file")))
		! command -v perf >/dev/null || [ "$(perf script -F tid -i "$file" | wc -l)" = "$(total samples -i "$file")" ]
	done
	grep -q "^xperf: $sum samples" log
	(($(grep -c 'lockstep_loop' all) * 10 > sum * 7))
	run -1 grep '^ *:[0-9]' all
}

@test "--switch-output by time and by size makes files that each know names and maps" {
	xperf record --switch-output=0.2s "$LOCKSTEP_REGS" "$WORKLOADS/lockstep" fork 1 2>log
	check_series 3 200
	for file in perf.data.2*; do
		xperf script -i "$file" -F ip,sym,iregs
	done | "$BATS_TEST_DIRNAME/check-lockstep"
	rm perf.data.2* all
	xperf record -z0 --switch-output=200k "$LOCKSTEP_REGS" "$WORKLOADS/lockstep" threads 1 2>log
	check_series 2 8
}

@test "--switch-output takes SIGUSR2 for itself" {
	"$XPERF" record --switch-output "$WORKLOADS/lockstep" plain 60 2>log &
	for files in 1 2; do
		wait_until has_samples 100
		kill -USR2 $!
		wait_until sh -c "[ \$(grep -c wrote log) = $files ]"
	done
	kill -TERM $!
	wait $! || [ $? = 143 ]
	check_series 3 3
}

@test "--switch-max-files keeps the last files, and --max-size lets the program finish" {
	xperf record --switch-output=signal,100ms --switch-max-files 2 "$WORKLOADS/lockstep" plain 0.8 2>log
	(($(grep -c wrote log) > 2))
	diff <(grep -o 'perf.data.2[0-9]*' log | tail -n 2) <(ls perf.data.2*)
	run -0 xperf record -z0 --max-size=100K sh -c '"$0" plain 2; echo finished' "$WORKLOADS/lockstep"
	[[ $output == *"reached --max-size"*finished* ]]
	between 20 "$(total samples)" 1500
	xperf record -z0 --max-size=100K -F 10000 --call-graph dwarf "$WORKLOADS/lockstep" plain 0.3
	between 102400 "$(stat -c %s perf.data)" 200000
}

@test "what cannot name or switch files is refused" {
	run -2 xperf record --switch-output=10 touch ran
	[[ $output == *"such as 100M"* ]]
	run -2 xperf record --switch-output -o /dev/null touch ran
	[[ $output == *"needs a regular file"* ]]
	run -2 xperf record --switch-max-files 3 touch ran
	run -2 xperf record --max-size big touch ran
	[ ! -e ran ]
	xperf record --timestamp-filename -m 64K true
	[[ $(ls) =~ ^perf\.data\.[0-9]{16}$ ]]
}
