#!/usr/bin/env bats
# What users type for a function, and how long names are shown.
load common
load report

LONG='solver::kernel<solver::matrix<double, 8, solver::layout<solver::row_major, 64> >, solver::matrix<float, 16, solver::layout<solver::column_major, 32> > >::operator()'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	build "
profile = Profile(chains=False)
for count, name in enumerate(['dot', 'dot_avx2', 'dot_sse2', 'fade_out', 'scale.isra.0', 'scale.part.1', 'a*', 'ab', '$LONG']):
    profile.add([name.encode()], count + 1)
profile.save()"
}

# The functions that --sym picks, in one line.
picked() {
	report -q -s sym --sym "$@" | sed -n 's/.*\[\.\] //p' | LC_ALL=C sort | paste -sd ' '
}

@test "a name may be exact, a glob or a unique part, and the exact one wins" {
	[ "$(picked dot)" = dot ]
	[ "$(picked 'dot_*')" = 'dot_avx2 dot_sse2' ]
	[ "$(picked 'a*')" = 'a*' ]
	[ "$(picked avx)" = dot_avx2 ]
	[ "$(picked ' FADE ')" = fade_out ]
	[ "$(picked scal)" = 'scale.isra.0 scale.part.1' ]
	[ "$(picked 'sse,dot,[.] ab')" = 'ab dot dot_sse2' ]
	[ "$(picked "$LONG")" = "$LONG" ]
	[[ $(xperf annotate --symfs . fade) == 'fade_out  '* ]]
	[ "$(xperf script --symfs . -F ip,sym --sym avx | awk '{ print $2 }' | uniq -c | xargs)" = '2 dot_avx2' ]
}

@test "an operator's brackets and comma are part of its name" {
	build "
profile = Profile(chains=False)
for name in ['<', '>>', ',']:
    profile.add([b'ns::vec<pair<int, int>, 8>::operator' + name.encode()], 1)
profile.save()"
	for operator in '<' '>>' ','; do
		[ "$(picked "ns::vec<pair<...>, 8>::operator$operator")" = "ns::vec<pair<int, int>, 8>::operator$operator" ]
	done
}

@test "an exact match in any input wins" {
	build "Profile(chains=False, pid=8).add('fade', 1).save('other.data')"
	[ "$(picked fade perf.data other.data)" = fade ]
}

@test "a part of several names, or a slip, gets the names that may have been meant" {
	run -1 xperf annotate --symfs . dot_
	[[ $output == *"part of 2 names: dot_sse2, dot_avx2;"* ]]
	run -1 xperf annotate --symfs . fdae_out
	[[ $output == *"did you mean 'fade_out'?" ]]
	run -1 xperf annotate --symfs . kernle
	[[ $output == *"did you mean 'kernel'?" ]]
	run -1 xperf annotate --symfs . nothing_like_it
	[[ $output == *"no sample is in 'nothing_like_it'; 'xperf report' lists"* ]]
	run -0 --separate-stderr report --sym dot,fdae_out
	# shellcheck disable=SC2154
	[[ $stderr == *"did you mean 'fade_out'?" && $output == *'[.] dot'* ]]
}

@test "a pipe takes names and globs" {
	[ "$(picked 'dot,*_out' -i - < <(cat perf.data))" = 'dot fade_out' ]
}

@test "a function of the program that has no samples is not taken for a part of another" {
	cat >idle.c <<-'END'
		#include "budget.h"
		static inline __attribute__((always_inline)) void stir(void) { for (volatile int i = 0; i < 100000; i++); }
		void mix(void) {}
		__attribute__((noinline)) void mix_all(void) { for_cpu_seconds(0.1) stir(); }
		int main(void) { mix_all(); }
	END
	gcc -O2 -g -I "$TOP/tests/workloads" -o idle idle.c
	xperf record -q -N ./idle
	run -1 xperf annotate mix
	[[ $output == *"no sample is in 'mix'"* ]]
	[[ $(xperf annotate mix_a) == 'mix_all  '* ]]
	[[ $(xperf annotate 'stir (inlined)') == 'mix_all  '* ]]

	gcc -O1 -I "$TOP/tests/workloads" -o idle idle.c
	run -1 xperf annotate mix_all
	[[ $output == *"/idle' has changed"* && $output != *"no sample"* ]]
}

@test "a terminal and the page get short names, which pick their function" {
	need_command script
	short='solver::kernel<...>::operator()'
	for command in report "diff perf.data perf.data" annotate; do
		script -qec "'$XPERF' $command --symfs . --no-pager" /dev/null >shown
		grep -qF "$short" shown
		run ! grep row_major shown
		# shellcheck disable=SC2086
		xperf $command --symfs . | grep -qF "$LONG"
	done
	report --json | grep -qF "$LONG"
	report --html page.html
	run ! grep row_major page.html
	[ "$(picked "$short")" = "$LONG" ]
}
