#!/usr/bin/env bats
# Recordings from other architectures: xperf shows what it knows, and claims no more.
# shellcheck disable=SC2154
load common
load report

# usage: foreign MACHINE REGISTERS [simd]
# Writes MACHINE.data, whose 200 samples have so many general registers, and maybe vectors.
foreign() {
	build "
simd = words(2, 2, 0, 0, 1, 2, 3, 4) if '${3-}' else b''
regs = words(6 if simd else 2, *range($2)) + simd
events = [(attr(BASIC | REGS_INTR, intr=(1 << $2) - 1), ())]
save(plain_file(samples(range(1, 201), more=regs), events, [(6, string(b'$1'))]), '$1.data')"
}

@test "general registers from bit 32 on are vectors only on x86" {
	local machine
	foreign aarch64 33
	foreign armv7l 16
	foreign ppc64le 44
	for machine in aarch64 armv7l ppc64le; do
		run -0 report -i $machine.data
		[[ $output != *"with vectors: 200"* && $output == *"does not decode"* ]]
		report -i $machine.data --json | with_json 'assert (r["samples"], r["vector_samples"]) == (200, 0)'
		[ "$(xperf diff $machine.data $machine.data | grep -c ' 0 with vectors')" = 2 ]
	done
	foreign x86_64 34
	report -i x86_64.data | grep 'Samples with vectors: 200 of 200'
}

@test "script shows every general register, with or without a name" {
	foreign aarch64 33
	foreign ppc64le 44
	[[ $(xperf script -i aarch64.data -F iregs | uniq | xargs) == "ABI:2 x0:0x0 "*" lr:0x1e sp:0x1f pc:0x20" ]]
	xperf script -i ppc64le.data -F iregs --json | uniq | with_json '
assert r["iregs"] == {f"unknown{n}": hex(n) for n in range(44)}, r'
}

@test "regs and annotate blame xperf, not the recording" {
	local simd
	for simd in "" simd; do
		foreign aarch64 33 $simd
		run -0 xperf regs -i aarch64.data
		[[ $output == "xperf: xperf cannot show arm64 vector registers;"* && $output != *skipped* ]]
		run -0 xperf annotate -i aarch64.data
		[[ $output == *"(not decoded)"* ]]
	done
	run -2 xperf regs -i aarch64.data -r v0
	[[ $output == *"of arm64 registers, xperf knows x0-29,lr,sp,pc,vg"* ]]
	run -2 xperf regs -i aarch64.data -r x0-lr
	[[ $output == *"as in x0-7"* ]]
	foreign ppc64le 44
	run -2 xperf regs -i ppc64le.data -r r0
	[[ $output == *"of this recording's registers, xperf knows none"* ]]
}

@test "a stack dump that xperf cannot unwind is not blamed on the code" {
	build '
event = attr(BASIC | CALLCHAIN | REGS_USER | 1 << 13)
event = patched(patched(event, 80, words(3 << 31, 8)), 40, words(1 << 18 | 1 << 22))
data = sample(1, more=words(0, 2, 0x7000, 0x1000, 8, 0, 8))
save(plain_file(data, [(event, ())], [(6, string(b"aarch64"))]))'
	run -0 xperf script
	[[ $output == *"cannot unwind this architecture"* && $output != *"no unwind rules"* ]]
}

@test "diff does not take code that it cannot decode for scalar" {
	build '
for machine in b"x86_64", b"aarch64":
    vaddps = item(4, bytes.fromhex("00c5fc58c0"))
    data = note(1, struct.pack("<I", 1)) + feature(6, string(machine)) + samples(range(1, 201), more=vaddps)
    save(pipe_file(data + note(8, bytes(16))), machine.decode())'
	xperf diff x86_64 aarch64 | grep -F '256->?'
}

@test "nor does the page" {
	need_command chromium
	foreign aarch64 33 simd
	report -q -i aarch64.data --html page.html
	render page.html '
assert texts(".legend")[0] == "unknown width 100%", texts(".legend")
assert any("does not decode this recording" in text for text in texts(".card"))'
}
