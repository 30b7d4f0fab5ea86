#!/usr/bin/env bats
# Call chains whose user frames the kernel writes later, in a record of their own.
# shellcheck disable=SC2154
load common

# usage: deferring RECORDS [FIELDS]
deferring() {
	build_recording "
events = [(attr(BASIC | CALLCHAIN | ${2-0}), ())]
data = b''.join($1)
save(plain_file(data, events))
save(pipe_file(data, events), 'pipe.data')"
}

# A line for each sample: its thread, then its user frames, where 0 marks a cut.
user_frames() {
	xperf script -F tid,ip,sym "$@" | awk -v RS= '{
		for (i = 4; i <= NF; i += 2) $1 = $1 " " $i
		print $1
	}'
}

@test "a sample gets the frames of its thread and cookie, and keeps its place" {
	local expected=$'7 a1 a2\n8 b1\n7 a1 a2\n7 a1 a2\n7 c1'
	deferring '[
		deferring_sample(1, 0xc00c1e), deferring_sample(2, 0xc00c1e, tid=8), deferring_sample(3, 0xc00c1e),
		deferred_chain(4, 0xc00c1e, 0xb1, tid=8), ROUND, ROUND, ROUND,
		deferred_chain(5, 0xc00c1e, 0xa1, 0xa2), deferred_chain(5, 0xc00c1e, 0xa1, 0xa2),
		deferring_sample(6, 0xc00c1e), deferring_sample(7, 2), deferred_chain(8, 2, 0xc1)]'
	[ "$(user_frames)" = "$expected" ]
	[ "$(user_frames -i - < <(cat pipe.data))" = "$expected" ]
	run -0 xperf report --folded
	[[ $output != *"unknown type"* && $output != *truncated* ]]
}

@test "the chain is found behind a counter's value" {
	deferring '[deferring_sample(1, 5, before=words(9)), deferred_chain(2, 5, 0xa1)]' READ
	[ "$(user_frames)" = "7 a1" ]
}

@test "frames that never come leave a stack cut short, without its cookie" {
	deferring '[
		deferring_sample(1, 5), deferred_chain(2, 6, 0xa1),
		deferring_sample(3, 7, tid=8), deferred_chain(4, 7, tid=8),
		deferring_sample(5, 8, tid=9), side_band(22, words(8, 2, 0xb1), 6, tid=9),
		deferring_sample(7, 9, tid=10),
		side_band(3, words(10 << 32 | 10) + padded(b"new"), 8, tid=10, misc=1 << 13),
		deferred_chain(9, 9, 0xc1, tid=10)]'
	run -0 --separate-stderr user_frames
	[ "$output" = $'7 0\n8 0\n9 0\n10 0' ]
	[[ $stderr == *"skipped 1 damaged record"*"4 of 4 stacks"*deferred* ]]
}

@test "a sleeping thread holds back only so much, whatever the number of workers" {
	local threads
	deferring '[deferring_sample(1, 5), deferring_sample(2, 6, tid=8),
		*(side_band(14, bytes(60000), 3) + ROUND for _ in range(2000)), deferred_chain(3, 6, 0xb1, tid=8),
		*(side_band(14, bytes(60000), 4) + ROUND for _ in range(400)), deferred_chain(5, 5, 0xa1)]'
	for threads in 1 3; do
		[ "$(user_frames --threads $threads)" = $'7 0\n8 b1' ]
	done
}
