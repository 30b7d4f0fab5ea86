# script's field "decoded", and loading its JSON elsewhere.
load common
load recording

# Runs Python code with the samples of function $1 as a list, samples.
with_samples() {
	xperf script -q --json -F +decoded -S "$1" "${@:3}" |
		python3 -c "import json, struct, sys; samples = [json.loads(line) for line in sys.stdin]"$'\n'"$2"
}

@test "each operand has its role, lanes, mask and address" {
	xperf record -q "$WORKLOADS/operands" avx2
	with_samples blend_rows '
decoded = {s["decoded"]["mnemonic"]: s for s in samples if "YMM0" in (s["iregs"] or {}) or "ZMM0" in (s["iregs"] or {})}
divide = decoded["vdivps"]
result, left, memory = divide["decoded"]["operands"]
assert divide["decoded"]["text"] == "vdivps ymm1, ymm0, [rdi]" and divide["decoded"]["width"] == "256"
assert divide["decoded"]["isa"] == "AVX" and divide["decoded"]["loop"]["srcline"].startswith("operands.c:")
assert result == {"name": "YMM1", "role": "result", "type": "f32", "lanes": None, "active": [True] * 8, "address": None}
assert (left["role"], left["lanes"]) == ("input", [1, 2, 3, 4, 5, 6, "inf", "nan"])
assert (memory["name"], memory["lanes"], memory["address"]) == ("mem", [3] * 8, divide["iregs"]["DI"])
store, value, mask = decoded["vmaskmovps"]["decoded"]["operands"]
assert (store["role"], store["lanes"], store["address"]) == ("result", None, divide["iregs"]["SI"])
assert store["active"] == value["active"] == [True, False] * 4 and mask["role"] == "mask"
assert len({s["decoded"]["loop"]["address"] for s in samples if s["decoded"]["loop"]}) == 1'
	xperf script -S blend_rows -F decoded |
		grep -qE '^ isa:AVX width:256 loop:0x[0-9a-f]+ result:YMM1 input:YMM0:f32\[1,2,3,4,5,6,inf,nan\] input:mem@0x[0-9a-f]+:f32\[3(,3){7}\] decoded: vdivps ymm1, ymm0, \[rdi\]$'
}

@test "an opmask says which lanes are active" {
	need_cpu_flag avx512f
	xperf record -q "$WORKLOADS/operands" avx512
	with_samples masked_sums '
sums = [s["decoded"] for s in samples if s["decoded"]["mnemonic"] == "vaddpd" and "OPMASK1" in (s["iregs"] or {})]
target, left, right, mask = sums[0]["operands"]
assert left["active"] == target["active"] == [True] * 3 + [False] * 5 and left["type"] == "f64"
assert (mask["name"], mask["role"], int(mask["lanes"][0], 16)) == ("OPMASK1", "mask", 7)
packs = [s["decoded"] for s in samples if s["decoded"]["mnemonic"] == "vcompresspd" and "OPMASK1" in (s["iregs"] or {})]
target, source, mask = packs[0]["operands"]
assert target["active"] is source["active"] is None and int(mask["lanes"][0], 16) == 7'
}

@test "without registers there is the instruction, but no lane and no address" {
	xperf record -q --no-regs "$WORKLOADS/operands" avx2
	with_samples blend_rows '
assert any(s["decoded"]["mnemonic"] == "vdivps" for s in samples)
assert not any(o["lanes"] or o["address"] for s in samples for o in s["decoded"]["operands"])'
}

@test "the manual's examples load the export with pandas and DuckDB" {
	python=$TOP/build/pythons/science/bin/python3
	[ -x "$python" ] || skip "no pandas; see make test-pythons"
	xperf record -q "$WORKLOADS/operands" avx2
	xperf script -q --json -F +decoded,+pyline >samples.json
	sed -n '/^# EXPORT/,/^# [^E]/p' "$TOP/Documentation/xperf-script.1.md" >section
	sed -n '/^    import pandas/,/^$/s/^    //p' section | "$python" | grep -q vmaskmovps
	sed -n '/^    SELECT/,/^$/s/^    //p' section | "$python" -c 'import duckdb, sys; print(duckdb.sql(sys.stdin.read()).fetchall())' |
		grep -q vdivps
}
