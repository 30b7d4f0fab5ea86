# xperf top, driven in tmux.
load common
load recording
load report
load screen

QUICK="-d 0.2 --window 1"

# The value in the first lane of the pane.
lane() {
	screen | awk '$2 ~ /^[YZ]MM0$/ { print $4 }'
}

lane_differs() {
	[[ $(lane) =~ ^[0-9]+$ && $(lane) != "$1" ]]
}

@test "findings appear and fade, and the lanes change" {
	in_terminal "xperf top $QUICK $WORKLOADS/moods"
	see ' live$' 'Findings: none' '^> .* 256 +moods +\[\.\] count_up$' '^ Lanes: (calm|moody) '
	wait_until lane_differs none
	wait_until lane_differs "$(lane)"
	touch nan
	see '^>  nan .* poison  moods.c:\d+  new$' '[YZ]MM0 +f32 +nan'
	rm nan
	see '^   nan +gone  poison$'
	wait_until screen_lacks poison
	touch stop
	see ' ended$'
	tmux send-keys q
	ends_with 0
	screen_has '^moods has finished$'
}

@test "what is frozen stays, can be explored, and is saved with the numbers on show" {
	touch nan perf.data.old
	echo earlier >perf.data
	in_terminal 120x200 "xperf top $QUICK -g $WORKLOADS/moods"
	# Once it is no longer new, the records that name threads and binaries have left the window.
	see '^>  nan .* moods.c:\d+$'
	press f
	screen >frozen
	grep -q ' frozen$' frozen
	rm nan
	sleep 1.5
	screen | diff frozen -

	tmux send-keys w Enter
	see "Saved \d+ samples as 'perf.data'"
	[ "$(<perf.data.old)" = earlier ]
	xperf report -s dso,sym --show-width -g none >saved 2>warnings
	diff <(table_rows <frozen) <(some table_rows <saved)
	grep -q "^nan  $(grep -oP '^>  nan +\K[\d.]+%' frozen)  poison" saved
	[ "$(grep -c 'cut off' warnings)" = 0 ]
	[ "$(xperf script -G -F comm | sort -u | xargs)" = "calm moody" ]
	tmux send-keys w nowhere/x Enter
	see "cannot write 'nowhere/x'"

	press Enter Enter Enter
	screen_has '[YZ]MM0 +f32 +nan'
	press q f
	see ' live$' 'Findings: none'
	tmux send-keys q
	ends_with 0
}

@test "a command's output stays off the screen, and is printed at the end" {
	cat >noisy <<-'END'
		[ -t 0 ] && [ -t 1 ] && echo "on a terminal"
		stty -echo raw
		until [ -e stop ]; do
			printf '\033[2J\033[31mnoise\r\n'
			echo 'more noise' >&2
			{ echo 'noise to the terminal' >/dev/tty; } 2>/dev/null
			sleep 0.02
		done
		echo "last words"
		exit 5
	END
	in_terminal "xperf top $QUICK sh noisy"
	see ' samples? of '
	for _ in {1..20}; do
		screen_lacks noise
		sleep 0.02
	done
	press o Home
	see '^ on a terminal$' '^ noise$' '^ more noise$'
	touch stop
	see 'ended with status 5$'
	tmux send-keys q q
	ends_with 5
	screen_has 'last words'
}

@test "input and errors that are redirected stay so" {
	in_terminal "echo hello | xperf top $QUICK sh -c 'cat >got; echo oops >&2' 2>errors"
	see ' ended$'
	tmux send-keys q
	ends_with 0
	[ "$(<got)" = hello ]
	grep -qx oops errors
}

@test "leaving ends a command and all of its job; a top that is killed lets it finish" {
	for way in q:0 C-c:130; do
		in_terminal "xperf top $QUICK sh -c '$WORKLOADS/moods | cat'"
		see count_up
		program=$(screen | awk '/Lanes:/ { print $3 }')
		tmux send-keys "${way%:*}"
		ends_with "${way#*:}"
		wait_until has_ended "$program"
	done

	in_terminal "xperf top $QUICK sh -c '$WORKLOADS/moods && echo \$? >finished'"
	see count_up
	kill -KILL "$(<pid)"
	wait_until test -e status
	sleep 0.3
	touch stop
	wait_until test -s finished
}

@test "a top that fails lets its command finish" {
	in_terminal "ulimit -f 100; xperf top $QUICK -N $WORKLOADS/moods"
	see 'cannot keep the samples in memory'
	touch stop
	ends_with 1
	screen_has 'moods has finished'
}

@test "leaving leaves an attached program as it was" {
	"$WORKLOADS/moods" >output 3>&- &
	program=$!
	signals() {
		grep -h '^Sig\(Blk\|Ign\)' "/proc/$program"/task/*/status
	}
	all_are_free() {
		! grep -qP '^(TracerPid:\t[1-9]|State:\t[tT])' "/proc/$program"/task/*/status
	}
	wait_until sh -c "grep -qs moody /proc/$program/task/*/comm"
	before=$(signals)
	for way in key TERM KILL; do
		in_terminal "xperf top $QUICK -p $program"
		see "top: process $program " count_up '[YZ]MM0 +f32'
		case $way in
		key) tmux send-keys q && ends_with 0 && all_are_free ;;
		TERM) kill "$(<pid)" && ends_with 143 && all_are_free ;;
		KILL) kill -KILL "$(<pid)" && wait_until all_are_free ;;
		esac
		[ "$(signals)" = "$before" ]
	done
	touch stop
	wait $program
	[ "$(<output)" = "moods has finished" ]
}

@test "--stdio prints a table at each interval, as top does without a terminal" {
	touch nan
	xperf top -d 200ms -E 2 "$WORKLOADS/moods" 0.8 >output 2>tables
	[ "$(<output)" = "moods has finished" ]
	[ "$(grep -c '^[0-9]* samples\? of cpu-clock' tables)" -ge 2 ]
	[ "$(grep -c $'\e' tables)" = 0 ]
	awk -v RS= '/Overhead/ { last = $0 } END { print last }' tables >last
	grep -qP '^  nan +[\d.]+% +wrong  poison' last
	[ "$(table_rows <last | awk '{ print $2, $NF }' | sort | xargs)" = "256 count_up 256 poison" ]

	in_terminal 80x100 "xperf top --stdio -d 0.2 sh -c 'echo its own; exit 4'"
	ends_with 4
	screen_has '^its own$'

	# It ends with its reader.
	"$XPERF" top --stdio -d 0.1 "$WORKLOADS/moods" | head -n 1 | grep -q sample
}

@test "without registers it says so, and the recorder's warnings are with the others" {
	in_terminal "xperf top $QUICK --no-regs $WORKLOADS/moods"
	see count_up 'no sample on show has the vector registers'
	tmux send-keys q
	ends_with 0

	gcc -static -O2 -pthread -o static "$TOP/tests/workloads/moods.c" || skip "no static C library"
	in_terminal "xperf top $QUICK --trap ./static 0.2"
	see ' ended$' 'warning'
	press i
	screen_has 'no exception was trapped'
	tmux send-keys Q
	ends_with 0
	[ "$(screen | grep -c 'no exception was trapped')" = 1 ]
}

@test "what record would refuse is refused before the screen opens" {
	in_terminal "xperf top ./nosuch"
	ends_with 127
	screen_has "^xperf: cannot run './nosuch'"
	in_terminal "xperf top -e nosuch true"
	see '\[the end\]'
	screen_has "^xperf: .*nosuch"
	[ "$(<status)" != 0 ]
	run -2 xperf top -d soon true
	run -2 xperf top --window 0 true
	run -1 xperf top -p 4194305
}

@test "a child whose parent is long gone keeps its names, and so does JIT code" {
	need_command node
	cat >late.py <<-'END'
		import os, time
		if os.fork():
		    os._exit(0)
		while not os.path.exists("stop"):
		    sum(n * n for n in range(100000))
	END
	cat >late.js <<-'END'
		function grind() { let x = 0; for (let i = 0; i < 1e7; i++) x += Math.sqrt(i); return x; }
		while (!require("fs").existsSync("stop")) grind();
	END
	in_terminal 120x200 "xperf top -d 0.2 --window 0.5 sh -c '/usr/bin/python3 late.py; node late.js'"
	see '\[JIT\]' PyEval_EvalFrame
	sleep 3
	see '\[JIT\]' PyEval_EvalFrame
	tmux send-keys w Enter
	see Saved
	touch stop
	xperf script -q -F comm,ip,dso >samples
	[ "$(grep -c '^ *:\|unknown' samples)" = 0 ]
	grep -q python3 samples
	xperf annotate -q --dsos "$(screen | grep -om1 '\[JIT\] tid [0-9]*')" | grep -q sqrtsd
}

@test "a binary that is overwritten does not end it" {
	cp "$WORKLOADS/moods" first
	in_terminal "xperf top $QUICK sh -c './first 0.3; until [ -e next ]; do sleep 0.05; done; cat /bin/sh >first; $WORKLOADS/moods'"
	see ' first +\[\.\] count_up'
	touch next
	see ' moods +\[\.\] count_up'
	wait_until screen_lacks ' first +\['
	tmux send-keys q
	ends_with 0
}
