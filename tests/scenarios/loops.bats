#!/usr/bin/env bats
# What xperf makes of a loop, from constructed recordings: these hold on any CPU.
load common
load report

# Records the assembly $1. $2 has the other arguments of record_loop().
record() {
	build_recording "from loops import *"$'\n'"record_loop('''$1''', $2)"
}

# Runs Python with the function's loops, the innermost last, and its instructions.
with_loops() {
	xperf annotate -q --symfs . --json | with_json '
loops, insns = r["functions"][0]["loops"], r["functions"][0]["instructions"]
loop = loops[-1]
strides = [(s["use"], s.get("stride", s["regular"])) for s in loop["streams"]]
carries = sorted(d["kind"] for d in loop.get("carries", []))
'"$1"
}

# Runs Python with the findings by kind.
with_findings() {
	report -q --findings --json | with_json 'found = {f["kind"]: f for f in r["findings"]}'$'\n'"$1"
}

SCALE='xor eax, eax
top: vmulps ymm0, ymm1, [rsi+rax]; vmovups [rdi+rax], ymm0
at: add rax, 32; cmp rax, rdx; jne top; ret'

@test "a loop has its ISA, width, mix, strides and trips" {
	record "$SCALE" 'at=lambda n: dict(rax=n % 50 * 32, rdx=1600, rsi=0x20000, rdi=0x30000)'
	with_loops '
assert (loop["isa"], loop["width"], loop["lanes"], loop["samples"]) == ("AVX", "256", "f32", 120), loop
assert loop["mix"] == dict(instructions=5, arithmetic=1, loads=1, stores=1, shuffles=0)
assert strides == [("load", 32), ("store", 32)] and not carries
assert loop["trips"] == dict(usual=50, exact=True, min=50, max=50)'
	with_findings 'assert not found'
}

@test "trips are counted up or down, to a bound or past it, and with the test on top" {
	local body='at: vaddps ymm0, ymm1, [rsi]'

	record "mov ecx, 10; top: $body; dec ecx; jnz top; ret" 'at=lambda n: dict(rcx=1 + n % 10)'
	with_loops 'assert loop["trips"]["usual"] == 10'
	record "mov ecx, 9; top: $body; sub ecx, 1; jns top; ret" 'at=lambda n: dict(rcx=n % 10)'
	with_loops 'assert loop["trips"]["usual"] == 10'
	record "lea rdx, [rsi+r8*4]; top: $body; add rsi, 32; cmp rsi, rdx; jb top; ret" \
		'at=lambda n: dict(rsi=0x8000 + n % 10 * 32, rdx=0x8000 + 300, r8=75)'
	with_loops 'assert loop["trips"]["usual"] == 10 and loop["trips"]["exact"]'
	record "xor eax, eax; top: cmp eax, edx; jge out; $body; inc eax; jmp top; out: ret" \
		'at=lambda n: dict(rax=n % 10, rdx=10)'
	with_loops 'assert loop["trips"]["usual"] == 10'
}

@test "without its start or its bound, a count is estimated" {
	record 'top: at: vaddps ymm0, ymm1, [rsi]; add rsi, 32; cmp rsi, rdx; jne top; ret' \
		'at=lambda n: dict(rsi=n % 20 * 32, rdx=640)'
	with_loops 'assert loop["trips"] == dict(usual=20, exact=False)'
	record 'xor eax, eax; top: at: vaddps ymm0, ymm1, [rsi]; inc rax; cmp rax, [rsp+8]; jne top; ret' \
		'at=lambda n: dict(rax=n % 20)'
	with_loops 'assert loop["trips"] == dict(usual=20, exact=False)'
}

@test "a stride may be in a register, or depend on the data" {
	record 'top: at: movsxd rax, [rdi]; vaddss xmm0, xmm0, [rbx+rax*4]; vmovss [rsi], xmm1
		add rsi, r8; sub rdi, 4; dec rcx; jnz top; ret' \
		'at=lambda n: dict(rsi=0x9000 + n * 400, r8=400, rdi=0x5000 - 4 * n, rcx=200 - n)'
	with_loops 'assert strides == [("load", -4), ("load", False), ("store", 400)], strides'
	with_findings 'assert "scalar" not in found'
}

@test "each kind of dependence is told apart" {
	check() {
		record "top: at: $1; add rsi, 4; dec rcx; jnz top; ret" 'at=lambda n: dict(rsi=0x9000 + 4 * n, rcx=200 - n)'
		with_loops "assert carries == [$2], carries"
	}
	check 'vfmadd231ss xmm0, xmm1, [rsi]' '"sum"'
	check 'vfmadd213ss xmm0, xmm1, [rsi]' '"recurrence"'
	check 'vmovss xmm0, [rsi]; vfmadd213ss xmm0, xmm1, [rsp+8]; vmovss [rsp+8], xmm0' '"sum"'
	check 'vaddss xmm0, xmm0, [rsi]; vmovss [rsi], xmm0' '"recurrence"'
	check 'mov edx, [rsi]; cmp edx, eax; jle 1f; mov eax, edx; 1:' '"min/max"'
	check 'xor eax, [rsi]; imul ebx, [rsi]' '"bitwise reduction", "product"'
	check 'mov edx, [rsi]; lea eax, [rdx+rax*2]' '"recurrence"'
	check 'mov rax, [rax]' '"pointer chase"'
	check 'mov eax, [rsi-12]; add eax, 7; mov [rsi], eax' '"recurrence in memory"'
	check 'mov eax, [rsi+12]; add eax, 7; mov [rsi], eax' ''
}

@test "loops are found within loops, behind a jump table, and with two entries" {
	record 'mov ebx, 8; outer: mov ecx, 4; inner: a: vaddps ymm0, ymm1, [rsi]; dec ecx; jnz inner
		b: dec ebx; jnz outer; c: ret' 'a=lambda n: dict(rbx=1 + n % 8, rcx=1 + n % 4), b=lambda n: dict(rbx=1), c=lambda n: {}'
	with_loops '
assert [(l["samples"], l["own_samples"], l["trips"]["usual"]) for l in loops] == [(240, 120, 8), (120, 120, 4)]
assert loop["parent"] == loops[0]["address"]'
	report -q -s loop -n -t , | cut -d, -f2- | sort | assert_rows $'120,f -\n120,f 0x1005\n120,f 0x100a'

	record 'next: movzx eax, byte ptr [rsi]; jmp [rbx+rax*8]; a: inc rsi; jmp next; b: add rsi, 2; jmp next' \
		'a=lambda n: {}, b=lambda n: {}'
	with_loops 'assert [l["samples"] for l in loops] == [240] and "trips" not in loop'
	record 'test edi, edi; jz b; a: add eax, [rsi]; b: dec ecx; jnz a; ret' 'a=lambda n: {}, b=lambda n: {}'
	with_loops 'assert [l["samples"] for l in loops] == [240]'
}

@test "the culprit is the slow instruction before a sample, and samples stay where they are" {
	record 'top: vdivps ymm0, ymm1, [rsi]; vmovups [rsi], ymm0; at: add rsi, 32; cmp rsi, rdx; jne top; ret' \
		'at=lambda n: dict(rsi=32 * n, rdx=32 * 120)'
	with_loops 'assert [(i["samples"], i["culprit_samples"]) for i in insns[:3]] == [(0, 120), (0, 0), (120, 0)]'
	xperf annotate -q --symfs . | grep -E 'vdivps .* <-100.00%'
	report -q -s insn,isa -t , | assert_rows '100.00%,vdivps,AVX'
}

@test "an access has its alignment, and a split one is a finding with the CPU's own estimate" {
	local skewed='at=lambda n: dict(rax=n % 50 * 32, rdx=1600, rsi=0x20000, rdi=0x30010)'

	record "$SCALE" "$skewed"
	with_loops '
load, store = (i["access"] for i in insns if "access" in i)
assert (load["aligned"], load["split_percent"], store["aligned"], store["split_percent"]) == (120, 0, 0, 50)'
	with_findings 'assert list(found) == ["misaligned"] and "saving" not in found["misaligned"]'
	record "$SCALE" "costs_note(store=1, split_store=9), $skewed"
	with_findings 'assert 3 < found["misaligned"]["saving"]["speedup"] < 5, found'
	record "$SCALE" "costs_note(store=1, split_store=1), $skewed"
	report -q --findings | grep 'Costs next to nothing on this CPU'
}

@test "findings are ranked by what they may save" {
	local code='a: vdivps ymm0, ymm1, ymm2; x: dec ecx; jnz a
		b: vmulps ymm0, ymm1, [rsi]; vmovups [rdi], ymm0; y: add rsi, 32; add rdi, 32; dec ecx; jnz b; ret'
	local stops='x=lambda n: dict(rcx=1 + n), y=lambda n: dict(rcx=120 - n, rsi=32 * n, rdi=0x9010 + 32 * n)'

	record "$code" "costs_note(divide_f32=20, store=1, split_store=2), $stops"
	with_findings 'assert list(found) == ["divide", "misaligned"], found'
	record "$code" "costs_note(divide_f32=1, store=1, split_store=20), $stops"
	with_findings 'assert list(found) == ["misaligned", "divide"], found'
}

@test "a chain is no finding where the loop waits for memory" {
	local dot='top: vmovups ymm1, [rsi]; vfmadd231ps ymm0, ymm1, [rdi]; at: add rsi, 32; add rdi, 32; dec rcx; jnz top; ret'

	record "$dot" 'at=lambda n: dict(rsi=32 * n, rdi=0x8000 + 32 * n, rcx=120 - n)'
	with_findings 'assert list(found) == ["latency"]'
	record "$dot" 'at=lambda n: dict(rsi=n << 22, rdi=(1000 + n) << 22, rcx=(120 - n) << 17)'
	with_findings 'assert not found'
}

@test "narrow is said of long rows, and not of a block's" {
	local rows='top: movdqu xmm0, [rsi]; pavgb xmm0, xmm1; movdqu [rsi], xmm0; at: add rsi, r8; dec ecx; jnz top; ret'

	record "$rows" 'at=lambda n: dict(rsi=16 * n, r8=16, rcx=120 - n)'
	with_findings 'assert list(found) == ["narrow"] and "-march" not in found["narrow"]["remedy"]'
	record "$rows" 'at=lambda n: dict(rsi=704 * (n % 64), r8=704, rcx=64 - n % 64)'
	with_findings 'assert not found'
	record "$rows" 'at=lambda n: dict(rsi=16 * (n % 4), r8=16, rcx=4 - n % 4)'
	with_findings 'assert not found'
}

@test "any bytes and any registers are read to the end" {
	build_recording '
import random
from loops import *
random.seed(1)
steps = """vmovups ymm0, [rsi+rax*8-64]; vdivps ymm0, ymm0, [rsp+32]; vmovups [rsp+40], ymm0; vmovss [rdi], xmm0
    imul rax, rdx; shl rax, 23; add rsi, rax; sub rdi, -0x7fffffff; vgatherdps ymm1, [rsi+ymm2*4], ymm3; push rax
    vcvtps2pd ymm0, xmm0; vcvtpd2ps xmm0, ymm0; vaddss xmm4, xmm4, xmm0; cmp rax, rdx; neg rdx; fmul st, st(1)
    add rsi, 32; dec rcx; vmovups ymm0, [rdi+4]; vaddps ymm5, ymm5, [rsi]; call rax""".replace("\n", ";").split(";")
for n in range(12):
    jumps = [f"jnz l{max(at - random.randrange(3), 0) if n % 2 else random.randrange(20)}" for at in range(20)]
    code, _ = assemble(";".join(f"l{at}:" + ";".join(random.choices(steps, k=5) + [jumps[at]]) for at in range(20)))
    if n > 8:
        code = code[:300] + random.randbytes(200) + code[300:]
    odd = [0, 1, -1, 2**63, 2**63 - 1, 2**32, 64]
    record_code(code, [(random.randrange(len(code)), {r: random.choice(odd) for r in GENERAL}) for _ in range(1500)],
                costs_note(load=random.choice([0, 4e7])), f"{n}.data")
    os.renames("tmp", f"{n}/tmp")'
	for n in {0..11}; do
		xperf annotate -q --symfs "$n" -i "$n.data"
		xperf report -q --symfs "$n" -i "$n.data" -s loop,insn --json >/dev/null
	done >listings
	[ "$(grep -c '^f .* 1500 samples' listings)" = 12 ]
	[ "$(grep -c '^ *loop 0x' listings)" -gt 12 ]
}
