# xperf report --tui, driven in tmux.
load common
load recording
load report
load screen

setup_file() {
	export MOODS=$BATS_FILE_TMPDIR/moods.data
	grep -qw avx2 /proc/cpuinfo || return 0
	cd "$BATS_FILE_TMPDIR" && touch nan && xperf record -q -g -o "$MOODS" "$WORKLOADS/moods" 0.5
}

browse_made_up() {
	in_terminal "$1" "xperf report --tui --symfs . ${*:2}"
	see '\? keys'
}

browse_moods() {
	in_terminal "$1" "xperf report --tui -i $MOODS ${*:2}"
	see '\? keys'
}

# The lines of the sheet that have something, without the margin.
sheet() {
	screen | sed '1d; $d; s/^.//; /^Zoom: /d' | some grep .
}

# Holds the counts, the findings and the rows on the screen against those of the report with "$@".
agrees_with_report() {
	xperf report -q --json "$@" >report.json
	diff <(screen | table_rows) <(xperf report -q -s dso,sym --show-width -g none "$@" | some table_rows)
	screen >screen.txt
	with_json '
import re
screen, event = open("screen.txt").read(), r["events"][0]
matched, whole = re.search(r"^ (\d+)(?: of (\d+))? samples", screen, re.M).groups()
assert (int(matched), int(whole or matched)) == (event["matched_samples"], event["samples"])
shown = re.findall(r"^[ >]  ([a-z-]+) +([\d.]+)% +\S+  (\S+)", screen, re.M)
found = r["findings"] + r["notes"]
assert [kind for kind, _, _ in shown] == [finding["kind"] for finding in found], shown
for (_, percent, place), finding in zip(shown, found):
    assert abs(float(percent) - finding["percent"]) < 0.0051 and place in (finding["sym"], finding["dso"])
' <report.json
}

@test "a bare report opens the browser only where a person is sure to sit" {
	build 'calls().save()'
	cp perf.data other.data
	for command in "xperf report" "xperf report -i other.data" "xperf report other.data" \
		"PAGER=cat xperf report --tui" "xperf report --tui </dev/null"; do
		in_terminal "$command"
		see '\? keys'
		tmux send-keys q
		ends_with 0
	done
	for command in "PAGER=cat xperf report" "PAGER='/bin/cat -u' xperf report" "PAGER= xperf report" \
		"unset PAGER; TERM=dumb xperf report" "TERM=nosuch xperf report" "xperf report </dev/null" "xperf report | cat" \
		"xperf report -n" "xperf report --stdio" "xperf report -i <(cat perf.data)" \
		"cat perf.data | xperf report --tui -i -" "xperf report --tui | cat"; do
		in_terminal 120x100 "export PAGER='tee /dev/null'; $command"
		ends_with 0
		screen_has '^# Samples: 100 '
	done
	screen_has 'printing text, as standard output is not a terminal'
	run -2 xperf report --tui --json
	run -2 xperf report --tui --fail-on any
}

@test "the first screen has the findings, the widths and the functions, at 80x24" {
	browse_moods 80x24
	screen_has '^>  nan +[\d.]+% +wrong  poison  moods.c:\d+$'
	screen_has '\[\.\] count_up$'
	screen_has '\[\.\] poison  \[nan\]$'
	for key in width:Width isa:ISA; do
		xperf report -q -i "$MOODS" --no-children -g none -s "${key%:*}" | sed 's/ -$/ none/' >shares
		[ -s shares ]
		while read -r percent name; do
			screen_has "^ ${key#*:} .* $name $percent"
		done < <(awk '$1 + 0 >= 5' shares)
	done
}

@test "every number is the report's, also in a zoom" {
	browse_moods 160x400
	agrees_with_report -i "$MOODS"
	tid=$(xperf script -i "$MOODS" -G -c moody -F tid | awk 'END { print $1 }')

	press t
	screen_has "Zoom: thread $tid \(moody\)$"
	agrees_with_report -i "$MOODS" --tid "$tid"
	press d T / 0.1,350ms Enter
	screen_has "Zoom: thread $tid \(moody\), 0.1 s to 0.35 s, moods$"
	agrees_with_report -i "$MOODS" --tid "$tid" --dsos moods --time +0.1,+0.35
	press F
	agrees_with_report -i "$MOODS" --tid "$tid" --dsos moods --time +0.1,+0.35 --percentage relative
	press F n
	agrees_with_report -i "$MOODS" --tid "$tid" --dsos moods --time +0.1,+0.35 -n
	press n BSpace BSpace
	agrees_with_report -i "$MOODS" --time +0.1,+0.35
	press BSpace
	screen_lacks Zoom
	agrees_with_report -i "$MOODS"

	# The other thread has no finding.
	press / count_up Enter t / Enter
	screen_has '\(calm\)'
	screen_has 'Findings: none'
}

@test "a span of filtered samples has the totals of all that it had" {
	browse_moods 160x400 -c moody --percent-limit 5
	screen_has '^ Filtered: --comms moody$'
	press T / .1-.3 Enter
	agrees_with_report -i "$MOODS" -c moody --time +0.1,+0.3 --percent-limit 5
}

@test "Enter leads to the loops, the instructions and the samples, as annotate and regs show them" {
	browse_moods 161x200
	press Enter
	screen_has '^> +[\d.]+%  loop 0x[0-9a-f]+ at moods.c:\d+: AVX, 256 bits, f32'
	COLUMNS=160 xperf report -q -i "$MOODS" --findings | sed -n '/^nan/,/More:/p' | sed '$d' >finding
	diff finding <(sheet | sed -n '/^nan/,$p')

	press Enter
	diff <(sheet) <(COLUMNS=160 xperf annotate -q -i "$MOODS" poison | some grep .)
	press H
	hottest=$(screen | awk '/^>/ { print $3 }')
	[ "$(screen | awk '/^>/ { print $2 + 0 }')" = "$(sheet | awk '$1 ~ /%$/ { print $1 + 0 }' | sort -g | tail -n 1)" ]

	press Enter
	offset=$(screen | grep -om1 'poison+0x[0-9a-f]*')
	blocks() {
		COLUMNS=160 xperf regs -q -i "$MOODS" -S poison "$@" | awk -v RS= -v at="$offset " 'index($0, at)'
	}
	screen_has "^ Sample 1 of $(blocks | grep -c "$offset") with registers at 0x$hottest; lanes: auto"
	diff <(sheet | sed -n 2,21p) <(blocks | head -n 20)
	screen_has '[YZ]MM0 +f32 +nan'
	press n l l
	screen_has 'Sample 2 of .* lanes: f64'
	diff <(sheet | sed -n 2,21p) <(blocks --lanes f64 | awk '/^moody/ { n++ } n > 1' | head -n 20)
	press x
	screen_has 'Sample 3 of'

	tmux send-keys Escape
	see "^> .* $hottest "
	tmux send-keys Escape
	see '^ Loops and findings of poison'
	tmux send-keys Escape
	see '^ xperf report'
	press a
	screen_has '^ Instructions of poison'
	press / vzeroupper Enter
	screen_has '^>.*vzeroupper'
	press q
	tmux send-keys q
	ends_with 0
}

@test "callers and callees fold open" {
	build 'calls().save()'
	browse_made_up 100x50
	press / mid Enter +
	diff - <(sheet | sed -n '/\] mid/,$p' | tr -s ' ') <<-END
		- 65.00% 25.00% - [JIT] tid 7 [.] mid
		 callers:
		 65.00% main
		 callees:
		 40.00% leaf
	END
	press / rec Enter E
	diff - <(sheet | sed -n '/\] rec/,$p' | tr -s ' ') <<-END
		- 20.00% 0.00% - [JIT] tid 7 [.] rec
		 callers:
		 - 20.00% rec
		 rec
		 main
		 callees:
		 - 20.00% rec
		 rec
		 leaf
	END
	press / leaf Enter C +
	diff - <(sheet | sed -n '/\] leaf/,$p' | tr -s ' ') <<-END
		- 75.00% 75.00% - [JIT] tid 7 [.] leaf
		 callers:
		 + 40.00% mid
		 + 20.00% rec
		 + 15.00% other
		 callees: none
	END
	press Down Down Down +
	screen_has '^> +- +15.00%  other'
	screen_has '^ +main$'
	press C
	screen_lacks callers
}

@test "the sort changes, and a thread or a slice of time is chosen from a list" {
	build 'Profile().name(8, b"helper").add("main early", 60).add("main late", 30).add("worker", 10, tid=8).save()'
	browse_made_up 80x30
	screen_has '^>\+ +60.00% +60.00% .* early$'
	press s Down Enter
	screen_has '^>\+ +90.00% +0.00% .* main$'
	press s Down Down Down Enter Down
	screen_has '^> +10.00% .* 8:helper$'
	press Enter
	screen_has 'Zoom: thread 8 \(helper\)'
	screen_lacks early
	press t / LATE Enter
	[ "$(screen | table_rows)" = "30.00% 30.00% - [JIT] tid 7 [.] late" ]

	press BSpace T
	screen_has '^ +0.06 s +5 .* late$'
	press End Up Up Space Up Enter
	screen_has 'Zoom: 0.08 s to 0.09 s$'
	[ "$(screen | table_rows | tail -n 1)" = "100.00% 100.00% - [JIT] tid 7 [.] late" ]
	screen_has '^ 10 samples'
	tmux send-keys T / soon Enter
	see "'soon' is no span"
}

@test "several recordings and events are one profile, and one without samples opens too" {
	build '
Profile().save("none.data")
Profile(events=2).add("main one", 30).add("main missed", 7, event=1).save("one.data")
Profile(events=2, pid=9).add("main two", 10).save("two.data")'
	browse_made_up 120x30 one.data two.data
	diff <(screen | table_rows) <(report -q one.data two.data -e cpu-clock -s dso,sym --show-width -g none | some table_rows)
	press / two Enter a
	screen_has 'two .* 10 samples, 25.00% of all'
	press q / Enter Tab
	screen_has '^ 7 samples of page-faults'
	browse_made_up 80x24 -i none.data
	press Enter a + t d T Enter
	screen_has 'There are no samples'
}

@test "stacks have Python's frames, and rows may be its lines" {
	need_command /usr/bin/python3
	printf 'def spin():\n    return sum(n * n for n in range(3000000))\nspin()\n' >app.py
	xperf record -q --call-graph dwarf /usr/bin/python3 app.py
	in_terminal 160x600 "xperf report"
	see 'spin \(app.py:2\)'
	share=$(xperf report -q --python -s sym -g none | awk '/\] spin \(app.py:2\)/ { print $1 }')
	screen_has "^ \+ +$share .* spin \(app.py:2\)"
	press p
	screen_lacks 'spin \(app.py'
	press s End Up Enter
	screen_has "$(xperf report -q -s pyline --no-children -g none | awk '$2 == "app.py:2" { print $1 }') .* app.py:2$"
}

@test "wide and hostile names stay in their place" {
	build '
profile = Profile(chains=False).name(7, b"\x1b[2J\x1b]0;x\x07")
for name in ("\u6f22\u5b57" * 60).encode(), b"a\x1b[31m\r\x08b", b"bad\xff\xc2\x9b", "e\u0301\u202eflip".encode(), b"%s%n":
    profile.add([name], 10)
profile.save()'
	browse_made_up 81x24 -s comm,sym
	screen_has '\\x1b\[2J\\x1b\]0;x\\x07  \[\.\] a\\x1b\[31m\\x0d\\x08b$'
	screen_has '\] bad\\xff\\xc2\\x9b$'
	screen | grep -qF $'] e\xcc\x81?flip'
	screen_has '\] %s%n$'
	[ "$(screen | grep -c 20.00%)" = 5 ]
	[ "$(screen | grep -c 漢字)" = 1 ]
	press / 漢 Enter Right
	[ "$(screen | grep -c 漢字)" = 1 ]
	press Enter
	screen | head -n 1 | grep -q '漢字.*~'
	screen | tail -n 1 | grep -q 'Esc back'
}

@test "a resize gives the screen that a start at that size does" {
	browse_moods 120x40
	screen >large
	browse_moods 80x24
	screen >small
	for size in 3x2 40x8 120x40; do
		tmux resize-window -x "${size%x*}" -y "${size#*x}"
		sleep 0.1
	done
	is_shown() {
		screen | cmp -s - "$1"
	}
	wait_until is_shown large
	tmux resize-window -x 80 -y 24
	wait_until is_shown small
}

@test "without colour, nothing is lost" {
	browse_moods 80x24
	screen >coloured
	tmux capture-pane -pe | grep -qP '\e\[[\d;]*3[1-6]m'
	for setting in NO_COLOR=1 TERM=vt100; do
		in_terminal "$setting xperf report -i $MOODS"
		see '\? keys'
		screen | diff coloured -
		[ "$(tmux capture-pane -pe | grep -cP '\e\[[\d;]*3[1-6]m')" = 0 ]
	done
}

@test "the terminal is given back after any signal" {
	build 'calls().save()'
	for signal in TERM HUP INT QUIT USR1 ALRM PIPE RTMIN ABRT SEGV BUS; do
		# The sanitizers report these, and exit.
		[[ $BUILD != */sanitize || ! $signal =~ ABRT|SEGV|BUS ]] || continue
		in_terminal "trap - PIPE; env --default-signal bash -c 'echo \$\$ >pid; exec ${XPERF@Q} report'"
		see '\? keys'
		kill -s $signal "$(<pid)"
		ends_with $((128 + $(kill -l $signal)))
	done
	browse_made_up 80x24
	tmux send-keys C-c
	ends_with 130
}

@test "Ctrl-Z gives the terminal back, and fg takes it again" {
	build 'calls().save()'
	in_terminal "set -m; ${XPERF@Q} report; stty -g >modes.stopped; echo stopped; read -r; fg"
	see '\? keys'
	tmux send-keys C-z
	see '^stopped'
	diff modes.before modes.stopped
	tmux send-keys Enter
	see '\? keys'
	press s Down Enter
	tmux send-keys q
	ends_with 0
}

@test "a recording that gets replaced is still the one that is read; one that is overwritten is an error" {
	cp "$MOODS" perf.data
	in_terminal "xperf report"
	see '\? keys'
	xperf record -q true
	press a
	screen_has vmulps
	: >perf.data.old
	press Enter
	screen_has overwritten
	tmux send-keys Q
	ends_with 1
	tmux capture-pane -pJ | grep -q '^xperf: .*truncated or overwritten'

	in_terminal "xperf report -i perf.data.old"
	ends_with 1
}

@test "so is a binary that is overwritten after its process has ended" {
	cp "$WORKLOADS/moods" app
	./app >output 3>&- &
	wait_until sh -c "grep -qs moody /proc/$!/task/*/comm"
	xperf record -q -N -p $! sleep 0.3
	in_terminal "xperf report"
	see count_up
	touch stop
	wait $!
	cat /bin/sh >app
	press a
	screen_has overwritten
	screen_lacks '<-'
}

@test "? lists perf's keys, and no run of keys does harm" {
	browse_moods 80x100
	press '?'
	for key in a / '\+' E C d t q; do
		screen_has "^  (\S+ )*$key( \S+)* {2,}\w"
	done
	tmux resize-window -x 80 -y 24
	keys=(Enter Enter Enter BSpace Up Down Down Left Right NPage PPage Home End Tab BTab Space a + E C d t T s F p l L r x n H i / 1 ',' '?')
	RANDOM=14
	for _ in {1..12}; do
		run=()
		for _ in {1..40}; do run+=("${keys[RANDOM % ${#keys[@]}]}"); done
		press "${run[@]}" Enter
	done
	tmux send-keys Q
	ends_with 0
}
