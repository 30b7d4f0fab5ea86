#!/usr/bin/env bats
# How record ends when a signal ends its command, and where it keeps the command's output.
# shellcheck disable=SC2016,SC2154
load common

# Prints how xperf ended, in Python's terms: a negative number is a signal.
ending() {
	python3 -c '
import os, resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_CORE, resource.getrlimit(resource.RLIMIT_CORE)[1:] * 2)
job = subprocess.Popen(["env", "--default-signal", *sys.argv[1:]], start_new_session=True)
status = os.wait()[1]
print(os.waitstatus_to_exitcode(status), *["core"] * os.WCOREDUMP(status))' \
		"$XPERF" record -q sh -c "ulimit -c 0; $1"
}

@test "xperf dies of the terminal's signal if its command does, with a whole file and no core" {
	for signal in INT QUIT HUP; do
		run -0 ending "kill -$signal 0"
		[ "$output" = "-$(kill -l $signal)" ]
		run -0 --separate-stderr xperf script
		[[ $stderr != *"cut off"* ]]
	done
	[ "$(ending 'trap "exit 130" INT; kill -INT 0')" = 130 ]
}

@test "an interrupt ends a shell's loop" {
	run setsid -w env --default-signal bash -c \
		'for i in 1 2; do "$0" record -q sh -c "echo ran; kill -INT 0"; done; echo on' "$XPERF"
	[[ $output == ran* && $output != *ran*ran* && $output != *$'\n'on ]]
}

@test "a crash gets a line, and a broken pipe none" {
	ulimit -c 0
	run -139 xperf record sh -c 'kill -SEGV $$'
	[[ ${lines[-1]} == "xperf: sh: Segmentation fault"* ]]
	run -141 env --default-signal "$XPERF" record sh -c 'kill -PIPE $$'
	[[ ${lines[-1]} == *"with vectors"* ]]
}

@test "standard output by any name keeps the command's output out of the recording" {
	is_clean() {
		[ "$(cat log)" = hello ]
		run -0 --separate-stderr xperf script -i out
		[[ $stderr != *damaged* && $stderr != *"cut off"* ]]
	}
	ln -s /dev/stdout link
	for name in /dev/stdout /proc/self/fd/1 link; do
		xperf record -q -o $name sh -c 'echo hello' 2>log | cat >out
		is_clean
	done
	for name in /dev/stdout out; do
		xperf record -q -o $name sh -c 'echo hello' 2>log >out
		is_clean
	done
	xperf record -q -o /dev/null sh -c 'echo hello' 2>log >/dev/null
	[ ! -s log ]
	for name in - /dev/stdout /dev/stderr; do
		run -2 xperf record -o $name true
		[[ $output == *"would mix the recording with standard error"* ]]
	done
}
