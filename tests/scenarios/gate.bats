#!/usr/bin/env bats
# --findings, --ignore, --expect, --strict and diff --fail-on.
# shellcheck disable=SC2154
load common
load report

# Writes $1 with the samples in $2, a list of (function, work, count). Each work is a small loop.
program() {
	build "
def loop(code):
    return bytes.fromhex(code + '4883c720 4839f7 75%02x c3' % (247 - len(code) // 2))
works = dict(scalar=('c5fa5807', 1), w128=('c5f85807', 1), w256=('c5fc5807', 1), w512=('62f17c485807', 1),
             plain=('480307', 1), denormal=('c5fc5807', 1e-42))
names, data = [], [note(1, struct.pack('<I', 1)), mmap(b'//anon')]
for name, work, count in [$2]:
    code, lane = works[work]
    if name not in names:
        whole = b''.join(loop(each).ljust(16, b'\xcc') for each, _ in works.values()).ljust(256, b'\xcc')
        data += [side_band(20, struct.pack('<QHH', 0x1000 + 256 * len(names), 0, 256) + whole + bytes(4), len(data))]
        names += [name]
    ip = 0x1000 + 256 * names.index(name) + 16 * list(works).index(work)
    state = words(10**6, 2, 0, 0) + item(1, struct.pack('<QI', 3, 0x1f80)) + item(4, b'\0' + loop(code))
    state += item(5, struct.pack('<b16f', 0, *[lane] * 16))
    data += [sample(len(data) + n, ip=ip, more=state) for n in range(count)]
os.makedirs('tmp', exist_ok=True)
with open('tmp/perf-7.map', 'w') as file:
    file.writelines('%x 100 %s\n' % (0x1000 + 256 * n, name) for n, name in enumerate(names))
save(pipe_file(b''.join(data), [(attr(BASIC | PERIOD | REGS_INTR, intr=3 << 32), [])]), '$1')"
}

# Runs diff --fail-on $1, from $2 to $3 samples of denormals, and $4 to $5 others.
diff_denormals() {
	program a "('f', 'denormal', $2), ('rest', 'plain', $4)"
	program b "('f', 'denormal', $3), ('rest', 'plain', $5)"
	run xperf diff --symfs . a b --fail-on "$1"
}

ignored() {
	report --findings --json "$@" | with_json '
print(r["ignored"], *sorted(f["sym"] for f in r["findings"] if f["kind"] == "denormal"))'
}

@test "--findings prints nothing else" {
	program perf.data "('f', 'denormal', 200)"
	run -0 report -q --findings
	[[ $output == "# Findings"$'\n\n'"denormal  100.00%  f "* && $output != *Overhead* ]]
	report --findings --json | with_json 'assert list(r) == ["findings", "notes", "unjudged", "ignored"]'
	cmp <(report --findings) <(report | some sed -n '/^# Findings/,$p')
	run -2 report --findings --folded
	run -2 report --findings --html -
}

@test "--ignore takes lists of kinds and of names" {
	program perf.data "('f', 'denormal', 100), ('gather', 'denormal', 100), ('n::dot<a, b>', 'denormal', 100)"
	[ "$(ignored --ignore nan:f)" = "0 f gather n::dot<a, b>" ]
	[ "$(ignored --ignore ' Denormal : f')" = "1 gather n::dot<a, b>" ]
	[ "$(ignored --ignore 'nan,denormal:f,n::dot<a, b>')" = "2 gather" ]
	[ "$(ignored --ignore 'nan:f,inf,denormal:g*' --ignore 'denormal:n::*')" = "2 f" ]
	[ "$(ignored --ignore denormal:f perf.data perf.data)" = "1 gather n::dot<a, b>" ]
	for rule in '' denormal denormal: f denormals:f :f; do
		run -2 report --ignore "$rule"
	done
}

@test "--ignore knows binaries and source files, and holds for every form" {
	need_cpu_flag avx2
	xperf record -q "$WORKLOADS/decay" silent
	run -3 xperf report --fail-on denormal --ignore 'any:decay.h,loads/decay.c'
	for glob in filter decay 'decay.[ch]' workloads/decay.c '*/tests/*' "$WORKLOADS/decay"; do
		run -0 xperf report --fail-on denormal --ignore "any:$glob"
		[[ $output == *"# Findings: none"$'\n'"# Ignored: "[1-9]* ]]
	done
	xperf report -q --ignore any:filter --pprof - | zcat >profile
	run -1 grep -c denormal profile
	program a "('f', 'plain', 200)"
	run -0 xperf diff a perf.data --fail-on denormal --ignore any:filter
	[[ $output == *"# Ignored in B: "* && $output != *+denormal* ]]
}

@test "--expect goes by most of each function's vector work" {
	program perf.data "('n::dot', 'w256', 70), ('n::dot', 'w128', 10), ('n::dot', 'scalar', 20),
		('n::dot', 'plain', 100), ('n::stub', 'plain', 3), ('wide', 'w512', 900), ('tail', 'w256', 20),
		('tail', 'scalar', 80), ('parse', 'plain', 95), ('parse', 'w256', 5)"
	run -0 report -q --expect n::dot:256 --expect 'n::*, wide : 128,wide:512'
	run -3 report -q --expect n::dot:512
	[[ $output == *"failing on --expect n::dot:512: n::dot has the width 256, with 0 of 200 "* ]]
	run -3 report -q --folded --expect '*:256'
	[[ $output == *": tail has the width scalar"*": parse does next to no vector work"* ]]
	for rule in '' wide n::dot wide: :256 wide:200; do
		run -2 report --expect "$rule"
	done
}

@test "a gate with nothing to check is an error" {
	program perf.data "('force', 'denormal', 200), ('rare', 'plain', 3)"
	run -0 report --sym forse
	run -1 report --sym forse --fail-on scalar
	[[ $output == *"did you mean 'force'"*"the filters match no sample"* ]]
	run -1 report --dso none --expect force:128
	run -1 xperf diff --symfs . perf.data perf.data --sym forse --fail-on any
	run -1 report --expect forse:128 --expect force:128 --fail-on denormal
	[[ $output == *"failing on denormal"* && $output == *"--expect: no sample is in 'forse'"* ]]
	run -1 report --expect rare:128
	[[ $output == *"too few samples (3)"* ]]
	build 'calls().save()'
	run -1 report --expect leaf:128
	[[ $output == *"the code of 'leaf' is not at hand"* ]]
}

@test "what could not be judged warns, and fails with --strict" {
	build 'Profile().add("f", 50).save()'
	run -0 --separate-stderr report --fail-on any
	[ "$(grep -c 'could not judge' <<<"$stderr")" = 1 ]
	run -3 report -q --fail-on nan --strict
	[[ $output == *"failing on --strict: could not judge"*"no vector state"* ]]
	run -2 report --strict
	program judged "('f', 'w256', 200)"
	run -0 report judged --fail-on nan --strict
	run -3 report judged --fail-on fp-trap --strict
	[[ $output == *"made without --trap"* ]]
	run -0 xperf diff --symfs . perf.data judged --fail-on nan
	[[ $output == *"in A, --fail-on could not judge"* ]]
	run -3 xperf diff --symfs . perf.data judged --fail-on nan --strict
}

@test "diff --fail-on fails on what is new or worse" {
	diff_denormals denormal 0 100 900 900
	[[ $status == 3 && $output == *"failing on denormal, new in f: 10.00% of B"* ]]
	diff_denormals denormal:20 200 500 500 500
	[[ $status == 3 && $output == *"worse in f: 2.50 times as much, 30.00% of B more"* ]]
	run -0 xperf diff --symfs . a b --fail-on denormal:31,nan
	run -0 xperf diff --symfs . b a --fail-on any
	diff_denormals any 300 700 0 0
	[ "$status" = 3 ]
}

@test "diff --fail-on passes chance, a faster rest and a slower machine" {
	for samples in "15 30 900 900" "1000 1400 0 0" "200 200 2000 100" "300 900 300 900"; do
		# shellcheck disable=SC2086
		diff_denormals denormal $samples
		[ "$status" = 0 ]
	done
}

@test "slow code that was only too rare for a finding is not new" {
	program a "('f', 'scalar', 20), ('rest', 'plain', 5000)"
	program b "('f', 'scalar', 24), ('rest', 'plain', 200)"
	run -0 xperf diff --symfs . a b --fail-on scalar
	[[ $output == *+scalar* ]]
	program b "('f', 'scalar', 100), ('rest', 'plain', 200)"
	run -3 xperf diff --symfs . a b --fail-on scalar
}
