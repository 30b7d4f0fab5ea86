# tests/run and the helpers of common.bash, on tests that hang, leak and check nothing.
# shellcheck disable=SC2016
load common

# usage: bats_file NAME BODY...
bats_file() {
	local body number=0

	echo "load ${TOP@Q}/tests/scenarios/common; HERE=${PWD@Q}" >"$1"
	for body in "${@:2}"; do
		printf '@%s "number %d" {\n%s\n}\n' test $((++number)) "$body" >>"$1"
	done
}

program() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

# The inner bats must find nothing of the outer one.
set_run_command() {
	RUN=(env -i "PATH=${PATH//"$BATS_LIBEXEC:"/}" "TMPDIR=$PWD" "XPERF=$XPERF" "$@" "$TOP/tests/run")
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	set_run_command
	# Leaves a child, one that is stopped, and an orphan in another session with a child of its own.
	program leak 'cd "${0%/*}"; : >>pids; before=$(wc -l <pids)
		sleep 600 & echo $! >>pids
		sleep 600 & kill -STOP $!; echo $! >>pids
		setsid -f sh -c "trap \"\" TERM; sleep 600 & echo \$! >>pids; echo \$\$ >>pids; wait"
		until [ $(wc -l <pids) = $((before + 4)) ]; do sleep 0.01; done'
	program none_left 'test -s "${0%/*}/pids" && ! ps -p "$(paste -sd, "${0%/*}/pids")"'
}

@test "what a test leaves is ended before the next one, whether it passed or failed" {
	bats_file a.bats '$HERE/leak' '$HERE/none_left' '$HERE/leak; false' '$HERE/none_left'
	sleep 600 &
	run -1 "${RUN[@]}" a.bats
	[[ $output == *"failed: not ok 3 number 3"*$'\n3 passed, 1 failed, 0 skipped' ]]
	kill $!
}

@test "a test that hangs fails with its line, and the next one runs" {
	bats_file a.bats '$HERE/leak; sleep 600' '$HERE/none_left'
	program deaf 'trap "" TERM; echo 1..1; echo ok 1; exec sleep 600'
	set_run_command TEST_SECONDS=5
	run -1 "${RUN[@]}" a.bats ./deaf
	[[ $output == *"out of time after 5 s"*"not ok 1 number 1"*"sleep 600' failed"*"ok 2 number 2"* ]]
	[[ $output == *"./deaf ran 1 of 1 tests, and exited with status 124"* ]]
	[ "${lines[-1]}" = "2 passed, 2 failed, 0 skipped" ]
}

@test "a setup_file that hangs fails its file" {
	bats_file a.bats true
	echo 'setup_file() { sleep 600; }' >>a.bats
	set_run_command TEST_SECONDS=1
	run -1 "${RUN[@]}" a.bats
	[[ $output == *"out of time after 5 s"*"0 passed, 1 failed"* ]]
}

@test "a suite that is interrupted or killed leaves nothing running" {
	bats_file a.bats '$HERE/leak; touch $HERE/ready; sleep 600'
	for signal in INT TERM KILL; do
		rm -f ready
		env --default-signal "${RUN[@]}" a.bats &
		until [ -e ready ]; do sleep 0.05; done
		kill -$signal $!
		wait $! && false
		[ $signal != KILL ] || until ./none_left; do sleep 0.05; done
		./none_left
	done
}

@test "a test has default signals, even in a shell's background job" {
	program signals 'echo 1..1; [ $(grep -cE "^Sig(Ign|Blk):.*0{7}$" /proc/self/status) = 2 ] && echo ok 1'
	env --ignore-signal=INT,PIPE "${RUN[@]}" ./signals
}

@test "a file or a program fails if it runs no test, or fewer than it planned, or crashes" {
	bats_file empty.bats
	program silent true
	program short 'echo 1..2; echo ok 1'
	program crash 'echo 1..1; echo ok 1; exit 3'
	program skips 'echo 1..2; echo "ok 1 # skip"; echo "not ok 2 # SKIP"'
	run -1 "${RUN[@]}" empty.bats ./silent ./short ./crash ./skips ./missing
	[ "${lines[-1]}" = "2 passed, 5 failed, 2 skipped" ]
	run -1 "${RUN[@]}" ./skips
	run ! "${RUN[@]}"
}

@test "an empty list fails a test, and so does xperf's failure where bats would miss it" {
	bats_file a.bats 'for _ in $(some true); do :; done' 'for _ in $(some ls . missing); do :; done' \
		'xperf frobnicate | cat' '[ -z "$(xperf frobnicate)" ]' 'cat <(xperf frobnicate)' \
		'piped() { xperf frobnicate | cat; }; run -0 piped' \
		'run -2 xperf frobnicate; xperf frobnicate || [ "$(some echo a)" = a ]'
	run -1 "${RUN[@]}" a.bats
	[[ $output == *$'\nok 7 '*"1 passed, 6 failed"* ]]
}

@test "files run side by side with their results together" {
	bats_file a.bats 'touch $HERE/a' 'until [ -e $HERE/b ]; do sleep 0.05; done'
	bats_file b.bats 'until [ -e $HERE/a ]; do sleep 0.05; done' 'touch $HERE/b'
	run -0 "${RUN[@]}" a.bats b.bats
	[ "$(grep -oE '^(==|ok .)' <<<"$output" | xargs)" = "== ok 1 ok 2 == ok 1 ok 2" ]
}
