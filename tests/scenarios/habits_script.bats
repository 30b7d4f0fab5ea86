# The options of script and annotate that come from perf.
# shellcheck disable=SC2154
load common
load report

# Samples at 1, 1.001, 1.003 and 1.006 s, of two threads in turns. The day began at 0.5 s.
build_timed() {
	build_recording '
data = comm(b"a", tid=7) + comm(b"b", tid=8) + mmap(b"/libx.so")
data += b"".join(sample(10**9 + ms * 10**6, tid=7 + n % 2, ip=0x1010) for n, ms in enumerate((0, 1, 3, 6)))
save(plain_file(data, features=[(29, struct.pack("<IIQQ", 1, 1, 86400 * 10**9, 5 * 10**8))]))'
}

times() {
	xperf script -q -F time "$@" | awk '{ printf "%s ", $1 }'
}

# Makes ./code, and a recording of it: 3 samples of period 10 at hot, 1 of 70 after it, 4 of 25 at cold.
build_code() {
	cat >code.s <<-'END'
		.globl _start
		.type hot, @function
		_start: hot:
			movsd 8(%rdi),%xmm1
			movzbl (%rsi),%eax
			movslq %eax,%rdx
			cltq
			incl (%rax)
			addq $0x1,(%rax)
			shlb %cl,(%rax)
			cvtsi2sdl (%rax),%xmm0
			vcvtpd2psy (%rax),%xmm0
			vaddps (%rax){1to16},%zmm1,%zmm2{%k1}{z}
			fldt (%rax)
			fildll (%rax)
			fsubrp %st(0),%st(1)
			cmovg %eax,%ebx
			sete (%rax)
			nopw (%rax,%rax,1)
			rep stosl
			call *%rax
			jmp *0x8(%rax)
		.size hot, .-hot
		.org 0x100
		.type cold, @function
		cold: ret
		.size cold, 1
	END
	cc -g -nostdlib -static -Wl,-Ttext=0x401000 -o code code.s
	build_recording '
import os
path = padded(os.path.abspath("code").encode())
data = side_band(1, struct.pack("<IIQQQ", 7, 7, 0x401000, 0x1000, 0x1000) + path, 0)
places = [(0x401000, 10)] * 3 + [(0x401005, 70)] + [(0x401100, 25)] * 4
data += b"".join(sample(n + 1, ip=ip, more=words(period)) for n, (ip, period) in enumerate(places))
save(plain_file(data, [(attr(BASIC | PERIOD), ())]))'
}

# What annotate shows beside the two sampled instructions of hot.
measures() {
	xperf annotate -q "$@" hot | awk '$2 ~ /^40100[05]$/ { printf "%s ", $1 }'
}

@test "--reltime and --deltatime count from the lines that are shown" {
	build_timed
	[ "$(times --reltime)" = "0.000000: 0.001000: 0.003000: 0.006000: " ]
	[ "$(times --deltatime)" = "0.000000: 0.001000: 0.002000: 0.003000: " ]
	[ "$(times --reltime --tid 8 --ns)" = "0.000000000: 0.005000000: " ]
	[ "$(times --deltatime --show-task-events --tid 7)" = "0.000000: 0.000000: 0.003000: " ]
	xperf script -q --json --deltatime | tail -1 | with_json 'assert r["time"] == 0.003'
	run -2 xperf script --reltime --deltatime
	[[ $output == *"choose one"* ]]
}

@test "--deltatime holds from batch to batch" {
	build_recording 'save(plain_file(samples(range(1000, 20001000, 1000))))'
	[ "$(xperf script -q -F time --deltatime --threads 4 | uniq -c | xargs)" = "1 0.000000: 19999 0.000001:" ]
}

@test "tod is the local time of day, if the recording tells it" {
	build_timed
	[ "$(TZ=UTC-2 xperf script -q -F tod,time --reltime | tail -1 | xargs)" = "1970-01-02 02:00:00.506000 0.006000:" ]
	TZ=UTC xperf script -q -F tod --json | tail -1 | with_json 'assert r == {"tod": "1970-01-02 00:00:00.506000000"}'
	build_recording 'save(plain_file(sample(1)))'
	run -1 xperf script -F +tod
	[[ $output == *"cannot show 'tod'"*"-k monotonic" ]]
}

@test "those times are perf's" {
	need_command perf
	perf stat -e cpu-clock:u true 2>/dev/null || skip "perf events are refused here"
	perf record -q -N --no-bpf-event -e cpu-clock:u -k mono --switch-events -- sh -c 'sleep 0.01; seq 3000000 >/dev/null'
	for options in "tod,time --ns" "time --reltime" "time --deltatime"; do
		# shellcheck disable=SC2086
		diff <(some perf script --show-switch-events -F $options) <(xperf script --show-switch-events -F $options)
	done
}

@test "dsoff is the offset in the file, and disasm the instruction" {
	build_code
	[ "$(xperf script -q -F ip,dsoff,disasm | head -1 | xargs)" = "401000 ($PWD/code+0x1000) movsd xmm1, qword ptr [rdi+0x8]" ]
	xperf script -q -F dsoff,disasm --json -M att | head -1 |
		with_json 'assert (r["dsoff"], r["disasm"]) == (0x1000, "movsd 0x8(%rdi), %xmm1")'
}

@test "-M att gives back what the assembler was given" {
	build_code
	xperf annotate -q --json -M ATT hot |
		with_json 'print(*(i["instruction"] for i in r["functions"][0]["instructions"]), sep="\n")' >listed
	diff -w <(sed -n '/hot:/,/size hot/p' code.s | sed '1d; $d; s/ 8(/ 0x8(/') listed
	diff <(xperf annotate -q -M att -M intel hot) <(xperf annotate -q hot)
	run -2 xperf annotate -M gas
	[[ $output == *"takes att or intel, not 'gas'" ]]
}

@test "annotate shows shares or counts, of samples or of their periods" {
	build_code
	[ "$(measures)" = "75.00% 25.00% " ]
	[ "$(measures --percent-type local-period)" = "30.00% 70.00% " ]
	[ "$(measures --percent-type Global-Hits)" = "37.50% 12.50% " ]
	[ "$(measures --percent-type global-period)" = "15.00% 35.00% " ]
	[ "$(measures -n)" = "3 1 " ]
	[ "$(measures --show-total-period)" = "30 70 " ]
	run -2 xperf annotate --percent-type hits
	[[ $output == *"use local-hits, "* ]]
}

@test "annotate shows bytes and whole paths, and leaves out what is below a limit" {
	build_code
	xperf annotate -q --asm-raw -P hot >listing
	grep -qE '401000 +f2 0f 10 4f 08 +movsd' listing
	grep -q " $PWD/code.s:4 " listing
	[ "$(xperf annotate -q --percent-limit 50 | grep -c 'of all')" = 2 ]
	run -0 xperf annotate --percent-limit 51
	[[ $output == "xperf: no function reaches --percent-limit 51"* ]]
}
