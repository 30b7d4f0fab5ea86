#!/usr/bin/env bats
# Findings on programs with known answers, and none on healthy ones.

load common
load findings

ODD_VALUE='f["kind"] in ("denormal", "nan", "inf")'

check_ailments() {
	xperf record -q "$@" "$WORKLOADS/ailments"
	expect "$(findings "$BY_FUNCTION")" "denormal_register denormal" "denormal_memory denormal" \
		"nan_spreading nan" "scalar_only scalar" "narrow_sse narrow" "dirty_upper narrow" \
		"dirty_upper dirty-upper" "mostly_masked mask-waste"
}

@test "ailments has its findings and no others" {
	check_ailments
}

@test "the same under ptrace" {
	check_ailments --capture=ptrace
}

@test "a finding says where, since when, with what evidence, and its command works" {
	xperf record -q -o "it's.data" "$WORKLOADS/ailments" denormal_memory
	run -0 xperf report -i "it's.data"
	[[ $output =~ denormal\ +[0-9.]+%\ +denormal_memory\ +ailments\ +ailments.c:[0-9]+ ]]
	[[ $output == *"first at 0.0"*"vfmadd231ps ymm0, ymm1, ["*"mem   f32"*" 1e-41 "*"Remedy: "* ]]
	command=$(findings 'f["command"]' True -i "it's.data")
	run -0 eval "$command -n 1"
	[[ $output == *denormal_memory*1e-41* ]]
}

@test "a function is found without its name, and without the suffix of a copy" {
	strip -o stripped "$WORKLOADS/ailments"
	xperf record -q sh -c './stripped denormal_register; ./stripped denormal_memory'
	command=$(findings 'f["command"]' '"vfmadd" in f["evidence"]["instruction"]')
	run -0 eval "$command"
	[[ $output == *vfmadd231ps* && $output != *vmulps* ]]

	objcopy --redefine-sym nan_spreading=nan_spreading.isra.0 "$WORKLOADS/ailments" copied
	xperf record -q ./copied nan_spreading
	xperf annotate nan_spreading | grep -q '^nan_spreading.isra.0 '
}

@test "the line of an intrinsic is the one that calls it" {
	cat >sum.c <<-EOF
		#include <immintrin.h>
		volatile __m256 tiny = { 1e-41f };
		int main(void)
		{
			__m256 sum = tiny, step = tiny;
			for (int i = 0; i < 50000000; i++) sum = _mm256_fmsub_ps(step, step, sum);
			tiny = sum;
		}
	EOF
	gcc -O2 -g -mfma -o sum sum.c
	xperf record -q -F 4000 ./sum
	expect "$(findings 'f["srcline"]')" sum.c:6
	[[ $(xperf annotate main && xperf regs --sym main) != *intrin.h* ]]
}

@test "perf's own files give scalar and narrow, and say what they cannot" {
	need_command perf
	perf record -q -N -e cpu-clock -F 999 sh -c \
		"for case in scalar_only narrow_sse nan_spreading; do '$WORKLOADS/ailments' \$case; done"
	expect "$(findings "$BY_FUNCTION")" "scalar_only scalar" "narrow_sse narrow"
	xperf report | tr -s ' \n' ' ' | grep -q 'nan, .* and fp-mode: 100% .* have no vector state'
}

@test "too few samples are said to be so" {
	xperf record -q -F 20 "$WORKLOADS/ailments" nan_spreading
	expect "$(findings "$BY_FUNCTION")"
	xperf report | tr -s ' \n' ' ' | grep -q 'too few samples .* in nan_spreading'
}

@test "x87 code is said to be beyond judging" {
	gcc -O2 -mfpmath=387 -o kernels "$TOP/tests/workloads/kernels.c" -lm
	xperf record -q ./kernels 0.02
	xperf report | tr -s ' \n' ' ' | grep -q 'are in x87 code'
}

@test "code at an unknown instruction or on tiles is not judged, and is listed whole" {
	xperf record -q "$WORKLOADS/rare_insns" newer
	expect "$(findings "$BY_FUNCTION")"
	xperf report | tr -s ' \n' ' ' | grep -q 'instructions that xperf does not know (AVX10.2)'
	[[ $(xperf annotate newer) == *stosb*"(AVX10.2) 62 f5 75 28 58 c2"*vaddss*ret* ]]

	xperf record -q "$WORKLOADS/rare_insns" tiles
	expect "$(findings "$BY_FUNCTION")"
	xperf report | tr -s ' \n' ' ' | grep -q 'are in tile code'
}

@test "an opmask in evidence has the bits that its instruction uses" {
	need_cpu_flag avx512bw
	xperf record -q "$WORKLOADS/rare_insns" masked_store
	expect "$(findings 'f["kind"] + " " + f["evidence"]["operands"][-1]["lanes"][0]')" \
		"mask-waste 0x0003"
}

@test "code with no file is judged by the bytes in its samples" {
	xperf record -q "$WORKLOADS/jitted"
	expect "$(findings 'f["kind"] + " " + f["evidence"]["instruction"]')" \
		"denormal vfmadd231ps ymm0, ymm1, [rdi]"
}

@test "healthy code with no file does not hide the rest" {
	xperf record -q -F 8000 "$WORKLOADS/jitted" seldom
	expect "$(findings 'f["kind"]')" denormal
}

# Takes the kind that the vectorizable kernels should get, if any, then the compiler's command.
check_kernels() {
	local kind=$1 name expected=()

	need_command "$2"
	"${@:2}" -g -o kernels "$TOP/tests/workloads/kernels.c" -lm
	xperf record -q -F 8000 ./kernels 0.08
	for name in healthy denormal nan overflow; do
		expected+=("${kind:+scale_$name $kind}")
	done
	expect "$(findings "$BY_FUNCTION" "$ODD_VALUE"' or not f["sym"].startswith("healthy")')" \
		"decaying_filter denormal" "decaying_filter latency" "scalar_reduction scalar" \
		"scale_denormal denormal" "scale_nan nan" "scale_overflow inf" "${expected[@]}"
}

@test "code from gcc" {
	check_kernels scalar gcc -O2 -fno-tree-vectorize
	check_kernels narrow gcc -O3
	check_kernels "" gcc -O3 -march=x86-64-v3
}

@test "code from clang" {
	check_kernels narrow clang -O2
	check_kernels "" clang -O3 -march=x86-64-v3
}

# Builds ./app, which spins after it has run the C statement $1, and two libraries.
build_mode_app() {
	# Newer compilers add this start-up code only to programs.
	echo 'int fast(void) { return 0; }' |
		gcc -shared -fPIC -o libfast.so -xc - -xnone "$(gcc -print-file-name=crtfastmath.o)"
	echo 'int plain(void) { return 0; }' | gcc -shared -fPIC -o libplain.so -xc -
	gcc -O2 -pthread -o app -xc - -xnone -L. -Wl,-rpath,"$PWD",--no-as-needed "${@:2}" -lm <<-EOF
		#include <dlfcn.h>
		#include <fenv.h>
		#include <pthread.h>
		#include <time.h>
		static void *spin(void *unused)
		{
			for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
				for (volatile int i = 0; i < 100000; i++) {}
			return unused;
		}
		int main(void) { pthread_t thread; $1; spin(0); }
	EOF
	xperf record -q ./app
}

MODE='f["kind"] + " " + f["dso"]'

@test "fp-mode names a -ffast-math library that is loaded later" {
	build_mode_app 'spin(0); dlopen("./libfast.so", RTLD_NOW); dlopen("./libplain.so", RTLD_NOW)'
	expect "$(findings "$MODE")" "fp-mode libfast.so"
	[[ $(findings 'f["description"]') =~ first\ at\ .*changed\ to\ FTZ,\ DAZ ]]
}

@test "fp-mode names a -ffast-math library that is linked" {
	build_mode_app '' -lfast -lplain
	expect "$(findings "$MODE")" "fp-mode libfast.so"
}

@test "fp-mode knows a stripped -ffast-math library, and blames none without evidence" {
	build_mode_app '' -lfast -lplain
	strip libfast.so
	xperf record -q ./app
	expect "$(findings "$MODE")" "fp-mode libfast.so"
	build_mode_app 'spin(0); dlopen("./libplain.so", RTLD_NOW); fesetround(FE_UPWARD)'
	expect "$(notes "$MODE")" "fp-mode app"
}

@test "fp-mode shows one thread that rounds differently" {
	build_mode_app 'pthread_create(&thread, 0, spin, 0); fesetround(FE_UPWARD)' -lplain
	expect "$(findings "$MODE")"
	expect "$(notes "$MODE")" "fp-mode app"
	[[ $(notes 'f["description"]') == *"rounding up"*"1 other in its process did not"*"No binary shows"* ]]
}

@test "fp-mode keeps two modes apart, and blames no runtime" {
	build_mode_app 'spin(0); fesetround(FE_UPWARD); long random(void);
		for (int i = 0; i < 20000000; i++) random();
		fesetround(FE_DOWNWARD)'
	expect "$(notes 'f["dso"] + " " + f["description"].split("rounding ")[1].split()[0]')" \
		"app up" "app down"
}

@test "a denormal finding says what DAZ means for it" {
	gcc -O2 -o ailments "$TOP/tests/workloads/ailments.c" "$(gcc -print-file-name=crtfastmath.o)"
	xperf record -q ./ailments denormal_memory
	expect "$(notes 'f["sym"]' 'f["kind"] == "denormal" and "DAZ is on" in f["description"]')" \
		denormal_memory
	expect "$(notes 'f["sym"]' 'f["kind"] == "fp-mode" and f["evidence"]["operands"]')" \
		denormal_memory
}

# Prints the kinds found in OpenBLAS with core type $1 and the input $2; dispatch has its own tests.
blas_kinds() {
	OPENBLAS_CORETYPE=$1 OPENBLAS_NUM_THREADS=1 \
		xperf record -q python3 "$TOP/tests/workloads/blas.py" "$2"
	findings 'f["kind"]' '"openblas" in f["dso"] and f["kind"] != "dispatch"'
}

@test "OpenBLAS" {
	python3 -c 'import ctypes; ctypes.CDLL("libopenblas.so.0")' || skip "OpenBLAS is not installed"
	expect "$(blas_kinds Haswell 1.5)"
	expect "$(blas_kinds Haswell 1e-41)" denormal
	expect "$(blas_kinds Haswell nan)" nan
	expect "$(blas_kinds Nehalem 1.5)" narrow
}

@test "compression, ciphers and copies have no odd values" {
	need_command xz
	need_command openssl
	xperf record -q sh -c '
		head -c 2000000 /dev/urandom | xz -1 >/dev/null
		head -c 200000000 /dev/zero | openssl enc -chacha20 -K 01 -iv 02 2>/dev/null | openssl sha256
		python3 -c "[len(bytearray(b) + b) for b in [bytes([255, 1, 0, 0] * 9999)] * 30000]"'
	[ "$(xperf script -F comm | grep -oE 'xz|openssl|python' | sort -u | xargs)" = "openssl python xz" ]
	expect "$(findings "$BY_FUNCTION" "$ODD_VALUE")"
}
