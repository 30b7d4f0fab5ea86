# Reading Python's frames: each version, each way to link it, each capture path.
load common
load recording
load report
load python

TAGGED=(-q -N -F 2000 "--intr-regs=R12,XMM0")

# Every sample in a tagged loop has that line; and each way to call it was seen.
check_tags() {
	local seen name

	seen=" $(xperf script -q --json -F +pyline,+pyfunc | python3 "$SOURCES/check.py" tags) "
	for name in "$@"; do
		[[ $seen == *" $name "* ]] || { echo "no $name among$seen" && return 1; }
	done
}

check_all_tags() {
	check_tags '<lambda>' '<module>' None __init__ busy coroutine generator größe_λ plain
}

check_layout() {
	local include

	include=$("$PYTHON" -c 'import sysconfig; print(sysconfig.get_path("include"))')
	cc -w -I"$TOP" -I"$include"{,/internal,/internal/mimalloc} -o described "$SOURCES/header_layout.c"
	./described | od -An -tu4 -w4 -v >described.txt
	"$PYTHON" -c 'import os, subprocess, sys; subprocess.run([sys.argv[1], str(os.getpid())])' \
		"$BUILD/python-layout" | od -An -tu4 -w4 -v | diff described.txt -
}

check_version() {
	use_python "$1"
	check_layout
	cc -shared -fPIC -I"$TOP" -o lines.so "$SOURCES/lines.c" "$TOP/lib/capture/python/python_lines.c"
	"$PYTHON" "$SOURCES/lines.py"
	xperf record "${TAGGED[@]}" "$PYTHON" "$SOURCES/tagged.py"
	check_all_tags
	xperf record "${TAGGED[@]}" --capture=ptrace -g "$PYTHON" "$SOURCES/tagged.py"
	xperf script -q --json --python | python3 "$SOURCES/check.py" stacks
}

@test "the system's Python" { check_version system; }
@test "Python 3.9" { check_version 3.9; }
@test "Python 3.10" { check_version 3.10; }
@test "Python 3.12" { check_version 3.12; }
@test "Python 3.13" { check_version 3.13; }
@test "Python 3.13, free-threaded" { check_version 3.13t; }
@test "Python 3.14" { check_version 3.14; }
@test "Python 3.14, free-threaded" { check_version 3.14t; }

@test "an unknown version gives no frames, and its samples are counted" {
	use_python 3.8
	# One thread: a new or ending one is not in the interpreter, and does not count.
	run -0 xperf record "$PYTHON" -c 'sum(range(10_000_000))'
	[[ $output == *"samples have no Python frames"*"3.9 to 3.14"* ]]
	[ "$(xperf script -q -F pyline | sort -u | xargs)" = - ]
	xperf report -q --json | with_json 'assert r["gaps"]["unknown_python"] == r["vector_samples"] > 0'
}

@test "a frame that is half built gives none, and is counted" {
	xperf record -q -N -F 4000 -g "$PYTHON" "$SOURCES/calls.py" 1
	xperf report -q --json | with_json 'assert 0 < r["gaps"]["unread_python"] < r["samples"] / 4'
	between 100 "$(xperf script -q --json --python | python3 "$SOURCES/check.py" calls)" 100000
}

@test "a subinterpreter's lines are its own from its first sample on" {
	use_python 3.14
	cat >entering.py <<'PY'
from concurrent import interpreters
inner = interpreters.create()
inner.exec("import ctypes; spin = ctypes.CDLL('./spin.so').spin")
for _ in range(50):
    inner.exec("exec(compile('spin(1, 5_000_000)', 'inner.py', 'exec'))")
PY
	xperf record -q -F 4000 "$PYTHON" entering.py
	xperf script -q -F pyline,ip,sym | awk '$3 == "tagged_loop" && $1 != "-" { print $1 }' | sort -u >lines
	[ "$(<lines)" = inner.py:1 ]
}

@test "a huge line table does not bring the program to a halt" {
	python3 -c 'print("x = abs(1)\n" * 50000 + "for i in range(3000000): x = i * i")' >huge.py
	run -0 xperf record -F 10000 "$PYTHON" huge.py
	[[ $output == *"too slow to read"* ]]
	xperf script -q -F pyline | grep -q huge.py:50001
}

@test "an interpreter that the dynamic linker runs is found" {
	xperf record "${TAGGED[@]}" /lib64/ld-linux-x86-64.so.2 "$PYTHON" "$SOURCES/tagged.py"
	check_all_tags
}

@test "timers have the frames too, with the agent and with ptrace" {
	for path in agent ptrace; do
		"$WORKLOADS/refuse" perf_event_open "$XPERF" record "${TAGGED[@]}" --capture=$path \
			"$PYTHON" "$SOURCES/tagged.py" 20000000
		check_tags busy plain
	done
}

@test "a running interpreter is found by -p" {
	mkfifo go
	"$PYTHON" -c 'import runpy, sys; open("go").read(); runpy.run_path(sys.argv.pop(), run_name="__main__")' "$SOURCES/tagged.py" &
	pid=$!
	exec {go}>go
	xperf record "${TAGGED[@]}" -p $pid {go}>&- &
	wait_until is_traced $pid
	exec {go}>&-
	wait $!
	check_all_tags
}

@test "an interpreter in libpython, linked or loaded later" {
	# shellcheck disable=SC2046
	cc -o linked "$SOURCES/embed.c" $(pkg-config --libs python3-embed)
	cc -o loading -DLIBRARY="\"$(ldd linked | awk '/libpython/ { print $1 }')\"" "$SOURCES/embed.c"
	for path in agent ptrace; do
		xperf record "${TAGGED[@]}" --capture=$path ./linked "$SOURCES/tagged.py"
		check_all_tags
		# The recorder must have seen the library come.
		xperf record "${TAGGED[@]}" --capture=$path ./loading -c \
			'import runpy, sys, time; time.sleep(1); runpy.run_path(sys.argv.pop())' "$SOURCES/tagged.py"
		check_all_tags
	done
}

@test "an interpreter in a static program without any symbol" {
	cc -static -s -no-pie -o static "$SOURCES/embed.c" -l"python$(pkg-config --modversion python3)" -lexpat -lz -lm 2>/dev/null ||
		skip "cannot link Python statically"
	printf 'import time\nwhile time.process_time() < 0.3:\n    sum(range(10000))\n' >sums.py
	xperf record -q ./static sums.py
	[ "$(xperf report -q -s pyline | awk '$2 != "-" { print $2; exit }')" = sums.py:3 ]
}

@test "forked children, and threads that outlive the interpreter, come to no harm" {
	cat >daemons.py <<'PY'
import ctypes, os, threading
spin = ctypes.CDLL("./spin.so").spin
if not os.fork():
    spin(4, 200_000_000)
    os._exit(0)
os.wait()
for _ in range(4):
    threading.Thread(target=lambda: spin(8, 2_000_000_000), daemon=True).start()
PY
	xperf record "${TAGGED[@]}" -F 10000 -g "$PYTHON" daemons.py
	xperf script -q -G -F pyline,ip,sym | awk '$3 == "tagged_loop" { print $1 }' | sort -u >lines
	grep -qx daemons.py:4 lines
	run ! grep -vxE 'daemons.py:[48]|-' lines
}

@test "py-spy names the same lines, with like shares" {
	use_python science
	need_root
	cat >shares.py <<'PY'
import ctypes, time
spin = ctypes.CDLL("./spin.so").spin
while time.process_time() < 2:
    spin(0, 3_000_000)
    spin(0, 9_000_000)
PY
	# It is busy when it is asked for the status of a program that has ended.
	"${PYTHON%/*}/py-spy" record -r 250 -f raw -o spied -- "$PYTHON" shares.py >/dev/null || [ -s spied ]
	xperf record -q -g "$PYTHON" shares.py
	xperf report -q --folded --python >folded
	for file in spied folded; do
		between 55 "$(awk '/<module> \(shares.py:4\)/ { a += $NF } /<module> \(shares.py:5\)/ { b += $NF }
			END { printf "%d", 100 * b / (a + b) }' $file)" 92
	done
}
