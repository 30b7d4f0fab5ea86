#!/usr/bin/env bats
# The finding `dispatch`: a binary has wider code for this CPU than it runs.

load common
load findings

record() {
	xperf record -q -N -F 4000 "$@"
}

# Prints these members of each dispatch finding, on a line.
dispatch() {
	xperf report --json | heed python3 -c '
import json, sys
for found in json.load(sys.stdin)["findings"]:
    if found["kind"] == "dispatch":
        print(*(found[member] for member in sys.argv[1:]))' "$@"
}

address_of() {
	nm "$WORKLOADS/variants" | awk -v name="$1" '$3 == name { print "0x" $1 }'
}

@test "a variant is known by its name, however it is chosen" {
	for way in pointer:pointed branch:branched table:listed; do
		record "$WORKLOADS/variants" "${way%:*}" 128
		[[ $(dispatch sym description) == "${way#*:}_sse2 "*"128 bits"*"${way#*:}_avx2"*"256 bits (AVX)"* ]]
	done
	run -3 xperf report --fail-on dispatch:50
}

@test "without names, by the pointer, the branch or the table that has both" {
	strip -o stripped "$WORKLOADS/variants"
	for way in pointer:pointed branch:branched table:listed; do
		record ./stripped "${way%:*}" 128
		narrow=$(address_of "${way#*:}_sse2") wide=$(address_of "${way#*:}_avx2")
		[[ $(dispatch sym description) == "$narrow "*"$wide"*"${way%:*}"*"256 bits"* ]]
	done
}

@test "names that differ tell that the jobs do; equal ones leave it to the code" {
	objcopy --redefine-sym pointed_avx2=pointed_twice_avx2 "$WORKLOADS/variants" renamed
	record ./renamed pointer 128
	[ -z "$(dispatch sym)" ]

	objcopy --redefine-sym pointed_sse2=dot "$WORKLOADS/variants" renamed
	objcopy --redefine-sym pointed_avx2=dot renamed
	record ./renamed pointer 128
	[[ $(dispatch sym description) == "dot "*"same pointer"* ]]
}

@test "none if the wider code ran, is for more data or another job, is no wider, gathers, or cannot run here" {
	strip -o stripped "$WORKLOADS/variants"
	for program in "$WORKLOADS/variants" ./stripped; do
		for arguments in "pointer 256" {size,unrelated,misnamed,deliberate,gathering,exotic}" 128"; do
			# shellcheck disable=SC2086
			record "$program" $arguments
			[ -z "$(dispatch sym)" ]
		done
		# shellcheck disable=SC2016
		record sh -c '"$0" pointer 128; "$0" pointer 256' "$program"
		[ -z "$(dispatch sym)" ]
	done
}

@test "OpenBLAS is told the core for this CPU, and then has no such finding" {
	python3 -c 'import ctypes; ctypes.CDLL("libopenblas.so.0")' || skip "OpenBLAS is not installed"
	export OPENBLAS_NUM_THREADS=1 OPENBLAS_CORETYPE=Nehalem
	record python3 "$TOP/tests/workloads/blas.py" 1.5
	[[ $(dispatch dso remedy) =~ ^libopenblas.*OPENBLAS_CORETYPE=([A-Za-z]+)\.$ ]]
	OPENBLAS_CORETYPE=${BASH_REMATCH[1]}
	record python3 "$TOP/tests/workloads/blas.py" 1.5
	[ -z "$(dispatch sym)" ]
}
