# Profiling only a part of a run: record --delay and --control, and reading by time.
load common
load recording

sampled_functions() {
	xperf script -q -F ip,sym | awk '$2 ~ /^(inside|outside|in_child|in_thread)$/ { print $2 }' | sort -u | xargs
}

record_region() {
	rm -f ctl ack
	mkfifo ctl ack
	"$@" -q -D -1 --control fifo:ctl,ack "$WORKLOADS/region" ctl ack
}

@test "a program marks its own region, on every path" {
	for options in --capture=agent --capture=ptrace --no-regs; do
		record_region xperf record $options
		[ "$(sampled_functions)" = "in_child in_thread inside" ]
	done
	for options in --capture=agent --capture=ptrace; do
		record_region "$WORKLOADS/refuse" perf_event_open "$XPERF" record $options
		[ "$(sampled_functions)" = "in_child in_thread inside" ]
	done
}

@test "nothing is said to be missing of the time outside the region" {
	record_region xperf record
	run -0 xperf report -q
	[[ $output != *"samples cover"* ]]
}

@test "exceptions outside the region are neither recorded nor counted as dropped" {
	record_region xperf record --trap
	[ "$(xperf script -q -G -F event,ip,sym | awk '/fp-trap/ { print $3 }' | sort | xargs)" = "in_child in_thread inside" ]
	xperf report --json | grep -q '"dropped_traps": *0'
}

@test "--control works with -p, and with descriptors" {
	mkfifo ctl ack go
	exec {commands}<>ctl {answers}<>ack
	sh -c 'read -r _ <go; exec "$0" ctl ack' "$WORKLOADS/region" &
	pid=$!
	xperf record -q -p $pid -D -1 --control "fd:$commands,$answers" &
	wait_until is_traced $pid
	echo >go
	wait $pid
	wait $!
	[ "$(sampled_functions)" = "in_child in_thread inside" ]
}

@test "a paused program is not interrupted" {
	xperf record -q -F 10000 --capture=ptrace -D 100000 \
		sh -c 'i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done; grep ^voluntary /proc/$$/status' >out
	between 0 "$(awk '{ print $2 }' out)" 50
}

@test "commands may come in any case, without newlines, or wrong, and each gets its answer" {
	mkfifo ctl ack
	run -0 xperf record --control 'FIFO: ctl, ack' \
		sh -c 'printf " Disable\r\npingenable\nenable cycles\nsnapshot\n" >ctl; head -c 25 ack | tr -d "\0" | xargs'
	[[ $output == *"ignored 'enable cycles'"*"ignored 'snapshot'"* && $output == *"ack ack ack ack ack"* ]]
}

@test "after stop the program runs on, and still gets its answers" {
	mkfifo ctl ack
	run -3 xperf record -q --control fifo:ctl,ack \
		sh -c 'echo stop >ctl; head -c 5 ack >/dev/null; "$0" ctl ack && exit 3' "$WORKLOADS/region"
	[[ $(sampled_functions) != *inside* ]]
}

@test "--delay leaves out the start, and takes ranges" {
	first_sample() {
		xperf script --show-task-events -F time,event |
			awk '/COMM exec/ && !start { start = $1 } /cpu-clock/ { printf "%d", 1000 * ($1 - start); exit }'
	}
	xperf record -q -D 300 "$WORKLOADS/lockstep" plain 1
	between 200 "$(first_sample)" 60000
	xperf record -q -D 0-100,100000-100001 "$WORKLOADS/lockstep" plain 1
	between 1 "$(total samples)" 700
	run -0 xperf record -D 100000 true
	[[ $output == *"sampling never started"* ]]
}

@test "a bad --delay or --control is refused before the program runs" {
	touch plain
	mkfifo ctl
	for option in --delay={,x,1.5,-2,20-10,5\,10,1-2-3} --control={ctl,fifo:,fifo:plain,fd:99,fifo:ctl\,ctl,fd:1\,2\,3}; do
		run -2 xperf record "$option" touch ran
	done
	run -1 xperf record --control fifo:missing touch ran
	[[ $output == *mkfifo* && ! -e ran ]]
}

write_ticks() {
	build_recording 'save(pipe_file(samples(500 * 10**9 + n * 10**8 for n in range(10))))'
}

@test "--time with a plus counts from the first sample, also in a pipe" {
	write_ticks
	[ "$(xperf script -F time --time +0.6,+0.8 | xargs)" = "500.600000: 500.700000: 500.800000:" ]
	[ "$(xperf script -i - -F time --time ',+.1 500.85,+5' <perf.data | xargs)" = "500.000000: 500.100000: 500.900000:" ]
	run -0 xperf script --time 0.6,0.9
	[[ $output == *"start at 500 and go on for 0.9 s"*"--time +0.6,+0.9" ]]
	run -2 xperf script --time +2,+1
}

@test "-s time sums by --time-quantum, the earliest first" {
	write_ticks
	[ "$(xperf report -q -n -s time --time-quantum '0.4 S' | awk 'NF { print $2, $3 }' | xargs)" = "4 500.000000 4 500.400000 2 500.800000" ]
	[ "$(xperf report -q -s time | grep -c 500)" = 10 ]
	for bad in 0ms 10 1h ms; do
		run -2 xperf report -s time --time-quantum $bad
	done
}
